"""What a kernel's indices and guards say of its arrays' shapes, and of the grid that covers them.

It is read from the text and may be wrong, so whatever is taken from here is checked against the call's own numbers.
"""

import ast
import contextlib
import itertools
import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from workbench.compiler.source.text import split_arguments
from workbench.ops.own.polynomials import Polynomial, Term, divides, without

_TYPE = r"(?:const|volatile|unsigned|signed|long|short|int\d?|uint\d?|u?int\d+_t|size_t|char|float\d?|double\d?|half2?)"
_CAST = re.compile(rf"\(\s*(?:{_TYPE}\s*)+\**\s*\)|\b\w+_cast\s*<[^<>]*>|(?<=\d)[uUlL]+\b")
_ASSIGNMENT = re.compile(r"(?<![\w.>])([A-Za-z_]\w*)\s*(\+?)=(?!=)")
_COMPARISON = re.compile(r"(?<![<>-])(<=|>=|<|>)(?![<>=])")
_SUBSCRIPT = re.compile(r"(?:(?<![\w.])([A-Za-z_]\w*)|\))\s*\[")
_STORE = re.compile(r"\s*(?:\.\w+\s*)?(?:(?P<update>[-+*/|&^]=|\+\+|--)|=(?!=))")
_NAMES = {"blockDim": "block", "gridDim": "grid"}
_PYTHONS_OWN = re.compile(rf"\b(?:{'|'.join(keyword.kwlist)})\b")
_LONGEST_BODY, _LONGEST_EXPRESSION, _MOST_CALLS = 50_000, 500, 40


@dataclass(frozen=True)
class Guard:
    """Something that the kernel keeps below a bound."""

    value: Polynomial
    bound: Polynomial


@dataclass(frozen=True)
class Axis:
    """One dimension of an array: what indexes it, and its length if the kernel shows that."""

    index: Polynomial
    length: Polynomial | None


class Indexing:
    def __init__(
        self,
        body: str,
        arrays: Collection[str],
        sizes: Collection[str],
        macros: Collection[str],
        meanings: Mapping[str, str],
        helpers: Mapping[str, tuple[list[str], str]],
    ) -> None:
        """`sizes` may be the lengths of arrays; `macros` only shape the work; `meanings` define other names.

        `helpers` are the device's functions, each with its parameters' names and its body.
        """
        self._helpers, self._calls_left, self._open = helpers, _MOST_CALLS, set[str]()
        self._arrays, self._sizes = arrays, set(sizes)
        self._static = {*sizes, *macros, *(f"{name}.{axis}" for name in _NAMES.values() for axis in "xyz")}
        self.body = _CAST.sub("", body[:_LONGEST_BODY])
        self._values: dict[str, Polynomial] = {"warpSize": Polynomial.of(32)}
        self._changing: set[str] = set()
        self.guards: list[Guard] = []
        self.indices: dict[str, list[Polynomial]] = {name: [] for name in arrays}
        self.uses: dict[str, set[str]] = {name: set() for name in arrays}
        """Of "read", "write" and "update"; and "escape" where its pointer goes somewhere that is not followed."""
        for name, formula in meanings.items():
            if name not in self._static and (value := self._parsed(formula)) is not None:
                self._values[name] = value
        self._read_all(self.body)

    def shape_of(self, array: str) -> list[Axis]:
        """An array's dimensions, by the access that shows most of them. Empty if none is understood."""
        shapes = [self._axes(each) for each in self.indices[array]]

        def merit(axes: list[Axis]) -> tuple[int, ...]:
            lengths = [each.length for each in axes if each.length is not None]
            return (
                len(axes),
                sum(bool(each.symbols & self._sizes) for each in lengths),
                sum(e.constant for e in lengths),
            )

        return max(shapes, key=merit, default=[])

    def demands(self, axis: str, lengths: Collection[Guard]) -> Iterator[tuple[Polynomial, Polynomial]]:
        """Each amount of work along an axis of the grid, with the share of it that one block takes."""
        for each in sorted((*self.guards, *lengths), key=lambda guard: guard.bound.constant > 0):
            share = each.value.coefficient(f"blockIdx.{axis}")
            if len(share.terms) == 1 and self._is_static(share) and each.bound.symbols & self._sizes:
                yield each.bound, share

    def may_bound(self, name: str) -> bool:
        """Whether a size is in a guard or an index, or nothing is known of those."""
        values = [*(each.bound for each in self.guards), *(each for found in self.indices.values() for each in found)]
        return not any(self.indices.values()) or any(re.search(rf"\b{re.escape(name)}\b", str(v)) for v in values)

    def loops(self) -> Iterator[Polynomial]:
        """The bounds of the loops that each thread goes through alone, or in step with its block."""
        for each in self.guards:
            counters = [name for name in each.value.symbols if name.endswith("'")]
            others = each.value - sum((each.value.coefficient(c) * Polynomial.of(c) for c in counters), Polynomial())
            is_tiled = any(each.value.coefficient(c) != Polynomial.of(1) for c in counters)
            if counters and each.bound.symbols & self._sizes and (is_tiled or self._is_static(others)):
                yield from [each.bound] * (not any(name.startswith("blockIdx") for name in others.symbols))

    def count_as_size(self, symbol: str) -> None:
        self._sizes.add(symbol)

    def indexed_by(self, array: str) -> Iterator[str]:
        """The arrays whose elements index this one."""
        symbols = {symbol for each in self.indices[array] for symbol in each.symbols}
        return (name for name in self._arrays if f"{name}[]" in symbols)

    def _read_all(self, body: str) -> None:
        changed = re.findall(r"(\w+)\s*(?:[-+*/]=|[<>]{2}=|\+\+|--)|\+\+\s*(\w+)", body)
        self._changing |= {before or after for before, after in changed}
        for statement in re.split(r"[;{}]", body):
            self._read(statement)
            for call in re.finditer(r"\b(\w+)\s*(?:<[\w\s,]*>\s*)?\(", statement):
                if call[1] in self._helpers.keys() - self._open and self._calls_left:
                    self._follow(call[1], [piece for piece, _ in split_arguments(statement, call.end())])

    def _follow(self, helper: str, arguments: list[str]) -> None:
        """Read a function as if it were written out where it is called."""
        (names, body), outside = self._helpers[helper], dict(self._values)
        given = {name: self._parsed(each) for name, each in zip(names, arguments, strict=False)}
        self._values |= {name: Polynomial.of(f"{name}'") if each is None else each for name, each in given.items()}
        self._calls_left -= 1
        self._open.add(helper)
        self.body += (body := _CAST.sub("", body[:_LONGEST_BODY]))
        self._read_all(body)
        self._open.remove(helper)
        self._values = outside

    def _read(self, statement: str) -> None:
        for each in _ASSIGNMENT.finditer(statement):
            name, value = each[1], self._parsed(_operand(statement[each.end() :], ","))
            if each[2] and value is not None and self._array_in(self._named(name)):
                self._values[name] = self._named(name) + value
            elif not each[2] and name not in self._static:
                is_loop = name in self._changing and not (value and self._array_in(value))
                own = Polynomial.of(f"{name}'")
                self._values[name] = own if value is None else value + own * is_loop
        for each in _COMPARISON.finditer(statement):
            left = self._parsed(_operand(statement[: each.start()][::-1], ",&|?:=!<>", backwards=True))
            right = self._parsed(_operand(statement[each.end() :], ",&|?:=!<>"))
            if left is not None and right is not None:
                self._compare(left, each[1], right)
        followed = [name for each in _SUBSCRIPT.finditer(statement) if (name := self._access(statement, each))]
        for name in self._arrays:
            if len(re.findall(rf"(?<![\w.]){name}\b", statement)) > followed.count(name):
                self.uses[name].add("update" if re.search(rf"atomic\w+\s*\(\s*{name}\b", statement) else "escape")
                bare = re.search(rf"(?:\*|atomic\w+\s*\()\s*{name}\s*[,=+;]", statement)
                self.indices[name] += [Polynomial()] * bool(bare and not self.indices[name])

    def _compare(self, left: Polynomial, sign: str, right: Polynomial) -> None:
        if self._is_static(left):
            left, sign, right = right, sign.translate(str.maketrans("<>", "><")), left
        elif not self._is_static(right):  # as in t < n - first
            moved = Polynomial.summed(each for each in right if not self._is_static(Polynomial((each,))))
            if not (right - moved).symbols & self._sizes:
                return
            left, right = left - moved, right - moved
        is_lower_bound = sign[0] == ">" and not right.symbols & self._sizes
        if self._is_static(right) and not self._is_static(left) and not is_lower_bound:
            self.guards.append(guard := Guard(left, right + (sign in ("<=", ">"))))
            # A bound on element / cols is one on the element too.
            for divisor in {each[1:] for term, _ in left for each in term if each[0] == "/"} & self._sizes:
                self.guards.append(Guard(left * Polynomial.of(divisor), guard.bound * Polynomial.of(divisor)))

    def _access(self, statement: str, subscript: re.Match[str]) -> str | None:
        """Note an access, and give the name of the array that it is of."""
        before = statement[: subscript.start()]
        base = subscript[1] or _operand(before[::-1], "", backwards=True)
        inside = _operand(statement[subscript.end() :], "")
        pointer, index = self._parsed(base), self._parsed(inside)
        if pointer is None or not (array := self._array_in(pointer)):
            return None
        if index is not None:
            self.indices[array].append(pointer - Polynomial.of(array) + index)
        store = _STORE.match(statement, subscript.end() + len(inside) + 1)
        if re.search(r"(?<!&)&\s*\(?$", before):
            self.uses[array].add("update" if re.search(r"atomic\w+\s*\(\s*&\s*\(?$", before) else "escape")
        else:
            self.uses[array].add("read" if not store else "update" if store["update"] else "write")
        return array

    def _array_in(self, value: Polynomial) -> str | None:
        return next((term[0] for term, _ in value if len(term) == 1 and term[0] in self._arrays), None)

    def _is_static(self, value: Polynomial) -> bool:
        """Whether it is the same for every thread, and known before the launch."""
        return all(each in self._static or each.isdigit() for each in value.symbols)

    def _named(self, name: str) -> Polynomial:
        return self._values.get(name, Polynomial.of(name))

    def _parsed(self, expression: str) -> Polynomial | None:
        code = re.sub(r"^\s*&", "+", " ".join(expression.split()))
        with contextlib.suppress(SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            # Python warns of "1f", on the way to refusing it.
            if len(code) <= _LONGEST_EXPRESSION and not re.search(r"\b\d+(?!x)[^\W\d]|\\", code):
                return self._value(ast.parse(_PYTHONS_OWN.sub(r"\g<0>__", code), mode="eval").body)
        return None

    def _value(self, node: ast.expr) -> Polynomial:
        match node:
            case ast.Constant(value=int(number)):
                return Polynomial.of(number)
            case ast.Name(id=name):
                return self._named(name[:-2] if keyword.iskeyword(name[:-2]) and name.endswith("__") else name)
            case ast.Attribute(value=ast.Name(id=name), attr=member):
                return Polynomial.of(f"{_NAMES.get(name, name)}.{member}")
            case ast.UnaryOp(op=ast.UAdd(), operand=ast.Subscript(value=pointer, slice=index)):
                return self._value(pointer) + self._value(index)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._value(operand) * -1
            case ast.Subscript(value=pointer):
                return Polynomial.of(f"{self._array_in(self._value(pointer))}[]")
            case ast.Call(func=ast.Name(id="min"), args=[first, second]):
                # An index that is clamped, or a count that is cut short at the end of an array.
                free, limit = sorted(map(self._value, (first, second)), key=self._is_static)
                if not self._is_static(free) and self._is_static(limit):
                    self.guards += [Guard(free, limit + 1)] * bool(limit.symbols & self._sizes)
                    return free
            case ast.BinOp(left=left, op=op, right=right):
                return self._combined(self._value(left), op, self._value(right))
        raise ValueError

    def _combined(self, left: Polynomial, op: ast.operator, right: Polynomial) -> Polynomial:
        if isinstance(op, ast.LShift | ast.RShift) and not right.symbols and 0 <= right.constant < 32:
            op, right = ast.Mult() if isinstance(op, ast.LShift) else ast.Div(), Polynomial.of(1 << right.constant)
        match op:
            case ast.Add():
                return left + right
            case ast.Sub():
                return left - right
            case ast.Mult():
                return self._factor(left) * self._factor(right)
            case ast.Div() if self._is_static(left) and self._is_static(right):
                return self._symbol(f"({left.bracketed} // {right.bracketed})", left + right)
            case ast.Div() if self._is_static(right) and right:
                ((term, factor),) = self._factor(right)
                divisors = (*term, *[str(factor)] * (factor != 1))
                return left * Polynomial.summed([(tuple(f"/{each}" for each in divisors), 1)])
            case ast.Mod() if self._is_static(right):
                remainder = Polynomial.of(f"({left}) % ({right})".replace("/", "÷"))
                self.guards.append(Guard(remainder, right))
                return remainder
        raise ValueError

    def _factor(self, value: Polynomial) -> Polynomial:
        """A sum of sizes stays whole in a product, so that a row of `width - 2` is still seen as a row."""
        return self._symbol(f"({value})", value) if len(value.terms) > 1 and self._is_static(value) else value

    def _symbol(self, formula: str, parts: Polynomial) -> Polynomial:
        self._static.add(formula)
        if parts.symbols & self._sizes:
            self._sizes.add(formula)
        return Polynomial.of(formula)

    def _axes(self, index: Polynomial) -> list[Axis]:
        """Split an index such as row * cols + col by its strides."""
        parts: dict[Term, Polynomial] = {(): Polynomial()}
        for term, factor in index:
            stride = tuple(each for each in term if each in self._sizes and not self._static.issuperset(term))
            parts[stride] = parts.get(stride, Polynomial()) + Polynomial.summed([(without(term, stride), factor)])
        strides = sorted(parts, key=len, reverse=True)
        axes = [Axis(parts[strides[0]], self.extent(parts[strides[0]]))]
        for outer, inner in itertools.pairwise(strides):
            if len(outer) == len(inner) or not divides(inner, outer):
                return [Axis(index, self.extent(index))]
            axes.append(Axis(parts[inner], Polynomial.summed([(without(outer, inner), 1)])))
        return axes

    def extent(self, index: Polynomial) -> Polynomial | None:
        """One more than the most that an index can be, by the guards on it and on its parts."""
        by_launch = [
            Guard(Polynomial.of(f"{name}.{axis}"), Polynomial.of(f"{count}.{axis}"))
            for name, count in (("threadIdx", "block"), ("blockIdx", "grid"))
            for axis in "xyz"
        ]
        ranked = sorted(
            self.guards, key=lambda e: (e.value != index, not e.bound.symbols & self._sizes, -len(e.value.terms))
        )
        extent = Polynomial.of(1)
        for guard in (*ranked, *by_launch):
            varying = [(term, factor) for term, factor in guard.value if not self._is_static(Polynomial(((term, 1),)))]
            for term, factor in index:
                if not (divides(varying[0][0], term) and factor % varying[0][1] == 0):
                    continue
                scale = Polynomial.summed([(without(term, varying[0][0]), factor // varying[0][1])])
                if self._is_static(scale) and set(Polynomial.summed(varying) * scale) <= set(index):
                    is_divided = any(each[0] == "/" for each in scale.terms[0][0])
                    most = guard.bound * scale - 1 if is_divided else (guard.bound - 1) * scale
                    index, extent = index - guard.value * scale, extent + most * (factor > 0)
                    break
        return extent + index if self._is_static(index) else None


def _operand(text: str, ends: str, backwards: bool = False) -> str:
    """The text up to one of `ends`, or to a bracket that it did not open. `backwards` text is reversed."""
    opening, closing = (")]", "([") if backwards else ("([", ")]")
    depth, taken = 0, text
    for at, character in enumerate(text):
        depth += (character in opening) - (character in closing)
        if depth < 0 or (depth == 0 and character in ends):
            taken = text[:at]
            break
    return taken[::-1] if backwards else taken
