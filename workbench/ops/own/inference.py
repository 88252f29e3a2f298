"""From a kernel and one call of it: formulas by which its arrays, its grid and its shared memory follow the sizes.

The kernel's indices suggest each formula, and one is taken only if it gives the very numbers of the call.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from workbench.ops.editing.formulas import Dim, as_factor, dim_of, names_in, tidied
from workbench.ops.editing.tracing import holds
from workbench.ops.own.call import Call, Geometry
from workbench.ops.own.indexing import Axis, Guard, Indexing
from workbench.ops.own.macros import BLOCK_NAMES, is_for_tuning, macros_in
from workbench.ops.own.polynomials import Polynomial
from workbench.ops.own.reading import body_of, definitions_in, helpers_in, template_arguments

_OF_THE_LAUNCH = {"block", "grid"}
_MOST_NAMES = 8
_WIDEST = 1024, 32
"""The longest side of a block that has one, and of one that has more."""


class Inference:
    def __init__(self, call: Call, integers: Mapping[str, int]) -> None:
        """`integers` are the values of the kernel's parameters that are whole numbers."""
        self._call, text = call, call.whole_text
        self.macros = macros_in(call, call.program.text, call.kernel)
        self.invented: dict[str, int] = {}
        """Sizes that the kernel is not told, such as the length of an array with one thread for each element."""
        self.known: dict[str, Any] = {**self.macros, **integers}
        self.parameters = {each.name: each for each in call.parameters}
        meanings = {name: each.formula for name, each in definitions_in(text).items()}
        meanings |= template_arguments(text, call.kernel)
        arrays = [name for name, each in self.parameters.items() if each.is_pointer]
        body, helpers = body_of(text, call.kernel), helpers_in(text)
        # A block's share of a size that is passed in shapes the work, whatever it is called.
        guards = Indexing(body, arrays, integers, self.macros, meanings, helpers).guards if self.macros else []
        bounded = [each.value for each in guards if each.bound.symbols & integers.keys()]
        shares = {name for each in bounded for axis in "xyz" for name in each.coefficient(f"blockIdx.{axis}").symbols}
        self.tiles = [name for name in self.macros if is_for_tuning(name) or name in shares]
        self.sizes = [*integers, *(name for name in self.macros if name not in self.tiles)]
        self.indexing = Indexing(body, arrays, self.sizes, self.tiles, meanings, helpers)
        self._lengths: list[Guard] = []
        """What indexes each dimension of the arrays, with its length."""
        self.is_guessing = False
        """Whether the last shape took one of several equal sizes, with nothing to tell them apart."""
        self.is_covering = True
        """Whether the call's grid is just the one that the indices ask for, as far as they ask."""
        self.block = self._block()
        if isinstance(call.grid, tuple):
            self.known["grid"] = dim_of("grid", _joined(call.grid), {})

    def shape(self, array: str, actual: Sequence[int] | None) -> list[str]:
        """A formula for each dimension of an array whose shape in the call is `actual`, if it was given."""
        axes, self.is_guessing = self.shape_by_indices(array), False
        lanes = self.parameters[array].lanes
        wanted = [self._usable(each.length) for each in axes] + [str(lanes)] * (lanes > 1 and bool(axes))
        indices = [each.index for each in axes]
        if actual is None:
            found = [each or self._leading(indices[0], wanted[1:], None) for each in wanted] or [self._any_size()]
        elif len(actual) == len(wanted):
            found = [self._fitted(*each, wanted[1:]) for each in itertools.zip_longest(actual, wanted, indices)]
        else:
            return self._reshaped(actual, wanted, indices)
        self._lengths += [Guard(index, self._as_size(each)) for index, each in zip(indices, found, strict=False)]
        return found

    def shape_by_indices(self, array: str) -> list[Axis]:
        return self.indexing.shape_of(array) if array in self.indexing.indices else []

    def take_shape(self, array: str, formulas: Sequence[str]) -> None:
        """Note a shape that the user gave, from which the grid may follow."""
        if len(axes := self.shape_by_indices(array)) == len(formulas):
            self._lengths += [Guard(axis.index, self._as_size(f)) for axis, f in zip(axes, formulas, strict=True)]

    def _reshaped(self, actual: Sequence[int], wanted: list[str | None], indices: list[Polynomial]) -> list[str]:
        """The shape of an array that the call has with more or fewer dimensions than the kernel's indices show."""
        inner, total = [each or "1" for each in wanted[1:]], math.prod(actual)
        if wanted == [None] and not self._matching(total, [each for each in self.sizes if each not in self.invented]):
            rest = [self._matching(each, self.sizes, loosely=False) or str(each) for each in actual[1:]]
            shape = [self._leading(indices[0], (), actual[0]), *rest]
            self._lengths.append(Guard(indices[0], self._as_size(" * ".join(map(as_factor, shape)))))
            return shape
        row = self.value(" * ".join(map(as_factor, inner)) or "1")
        if wanted and row and total % row == 0:
            parts = [self._fitted(total // row, wanted[0], indices[0], inner), *inner]
            self._lengths += [Guard(index, self._as_size(each)) for index, each in zip(indices, parts, strict=False)]
            if len(actual) == 1:
                return [" * ".join(map(as_factor, parts)) if inner else parts[0]]
        else:
            parts = []
        # Of sizes that are equal, each stands for one dimension, in the order in which the kernel has them.
        names = [name for each in parts if each for name in re.findall(r"\w+", each) if name in self.sizes]
        found: list[str] = []
        for length in actual:
            order = sorted([*names, *self.sizes], key=lambda name: (name not in names, name in found))
            found.append(self._matching(length, order, not (found and parts), is_shown=bool(names)) or str(length))
        if set(names) - {name for each in found for name in names_in(each)}:  # such as an image taken as one long row
            whole, others = (" * ".join(map(as_factor, each)) for each in (parts, found[1:]))
            found[0] = f"ceil({whole} / ({others}))"
        return found

    def _fitted(self, length: int, wanted: str | None, index: Polynomial | None, inner: Sequence[str | None]) -> str:
        value = self.value(wanted) if wanted else None
        if wanted and value == length:
            return wanted
        if wanted and value and names_in(wanted):
            exact = self._matching(length, [*names_in(wanted), *self.sizes], loosely=False)
            if not exact and length % value == 0:
                return f"{length // value} * {as_factor(wanted)}"
            return exact or f"{wanted} {'+' if length > value else '-'} {abs(length - value)}"
        if wanted and value == 1:
            return self._matching(length, self.sizes, loosely=False) or str(length)
        return self._leading(index or Polynomial(), inner, length)

    def _leading(self, index: Polynomial, inner: Sequence[str | None], length: int | None) -> str:
        """The length of a dimension that no guard bounds."""
        is_spread = any(each.startswith(("blockIdx", "threadIdx")) for each in index.symbols)
        by_block = next((each for each in index.symbols if each.startswith("blockIdx")), None)
        strides = {name for array in self.indexing.indices for name in self._strides_of(array)}
        looped = {name for each in self.indexing.guards for name in re.findall(r"\w+", str(each.bound))}
        like = [str(each.bound) for each in self._lengths if by_block and by_block in each.value.symbols]
        free = [name for name in self.sizes if name not in strides | looped and name not in self.macros]
        if by_block and index == Polynomial.of(by_block) and not inner:
            per_block = f"grid.{by_block[-1]}"
            if length in (None, self.value(per_block)):
                return per_block
        preferred = [*like, *free] if by_block else [name for name in self.sizes if name in looped]
        if length is None:
            is_data = any(each.endswith("[]") for each in index.symbols)
            return next(iter(preferred), None) or (self._any_size() if is_data else self._invent(inner, None))
        if found := self._matching(
            length, [*preferred, *self.sizes], loosely=is_spread or not index, is_shown=length in map(self.value, like)
        ):
            return found
        if not is_spread or length == 1:
            return str(length)
        for name, value in self.invented.items():
            if length % value == 0 or value % length == 0:
                return f"{length // value} * {name}" if length > value else f"ceil({name} / {value // length})"
        return str(length) if self.invented else self._invent(inner, length)

    def _strides_of(self, array: str) -> set[str]:
        return {name for each in self.indexing.shape_of(array)[1:] for name in (each.length or Polynomial()).symbols}

    def _any_size(self) -> str:
        return next(
            iter([*(name for name in self.sizes if name not in self.macros), *self.invented]), None
        ) or self._invent((), None)

    def _invent(self, inner: Sequence[str | None], length: int | None) -> str:
        wanted = "rows" if any(each and names_in(each) for each in inner) else "n"
        if length is None and wanted in self.invented:
            return wanted
        names = (wanted + str(number) * (number > 1) for number in itertools.count(1))
        taken = {each.lower() for each in (*self.known, *self.parameters)}
        name = next(each for each in names if each not in taken)
        self.known[name] = self.invented[name] = length or (64 if wanted == "rows" else 1024)
        self.sizes.append(name)
        return name

    def _matching(self, length: int, names: Sequence[str], loosely: bool = True, is_shown: bool = False) -> str | None:
        """The simplest formula of these sizes that gives a length. `is_shown` says that the kernel bears it out."""
        sizes = [each for each in dict.fromkeys(names) if (self.value(each) or 0) > 1][:_MOST_NAMES]
        pairs = list(itertools.combinations(sizes, 2))
        products = [*pairs, *((each, each) for each in sizes), *itertools.combinations(sizes, 3)]
        exact = [*sizes, *(" * ".join(map(as_factor, each)) for each in products)]
        # Near misses are easily found by chance, so they are tried only of sizes that the kernel indexes by.
        sizes = [each for each in sizes if each in self.invented or self.indexing.may_bound(each)]
        products_of_two = [" * ".join(map(as_factor, each)) for each in itertools.combinations(sizes, 2)]
        loose = [
            *(f"{each} {step}" for step in ("+ 1", "- 1", "+ 2", "- 2") for each in sizes),
            *(
                f"{times} * {as_factor(each)}"
                for times in (2, 3, 4, 8, 12, 16, 24, 32)
                for each in sizes + products_of_two
            ),
            *(form.format(each) for form in ("2 * {} + 1", "(2 * {} + 1) ^ 2", "{} / 2", "{} / 4") for each in sizes),
            *(
                f"{a} {form.format(b)}"
                for form in ("+ {}", "+ {} - 1", "- {} + 1", "+ 2 * {}")
                for a, b in itertools.permutations(sizes, 2)
            ),
        ]
        found = self._first(exact + loose * loosely, length) if length > 1 else None
        values = [self.known[name] for name in self.sizes]
        self.is_guessing |= bool(
            found and not is_shown and any(values.count(self.known[n]) > 1 for n in names_in(found) & set(self.sizes))
        )
        return found

    def _usable(self, length: Polynomial | None) -> str | None:
        """A length as a formula, unless all it says is that there is an element for each thread."""
        if length is None or any(each.partition(".")[0] in _OF_THE_LAUNCH for each in length.symbols):
            return None
        return tidied(str(length))

    def _as_size(self, formula: str) -> Polynomial:
        symbol = as_factor(formula)
        if names_in(formula) - _OF_THE_LAUNCH:
            self.indexing.count_as_size(symbol)
        return Polynomial.of(symbol)

    def value(self, formula: str) -> int | None:
        try:
            return int(dim_of("", formula, self.known))
        except ValueError:
            return None

    def _first(self, formulas: Iterable[str], wanted: object) -> str | None:
        return next((each for each in formulas if holds(each, self.known, wanted)), None)

    def _block(self) -> str:
        """The block's formula. Where no macro fixes it, it is a parameter, which joins `known`."""
        given, body = self._call.block, self.indexing.body
        if isinstance(given, str):
            free = [name for name in BLOCK_NAMES if name in names_in(given) and name not in self.known]
            self.known |= {name: 256 if name == "block_size" else 16 for name in free}
            self.known["block"] = dim_of("block", given, self.known)
            return given
        used = max((at for at, axis in enumerate("xyz", start=1) if f"threadIdx.{axis}" in body), default=1)
        is_given = given is not None and not self._call.blocks
        listed = max(map(len, self._call.blocks), default=1)
        sizes = list(given or ((256,), (16, 16), (8, 8, 4))[used - 1])
        count = max(listed, *(at for at, size in enumerate(sizes, start=1) if size != 1 or at == 1))
        sizes, formulas = [*sizes, 1, 1][:count], []
        for axis, size in zip("xyz", sizes, strict=False):
            tied = self._ties(axis, count, is_given)
            if not (formula := self._first(tied, size) if is_given else next(tied, None)):
                formula = "block_size" if count == 1 else f"block_{axis}"
                self.known[formula] = size
            formulas.append(formula)
        self.known["block"] = dim_of("block", ", ".join(formulas), self.known)
        return ", ".join(formulas)

    def _ties(self, axis: str, axes: int, is_given: bool) -> Iterator[str]:
        """Formulas to which the kernel may tie a side of its block."""
        body, thread = self.indexing.body, f"threadIdx.{axis}"
        values = [each.value for each in self.indexing.guards] + [e for v in self.indexing.indices.values() for e in v]
        shares = [
            each.coefficient(f"blockIdx.{axis}") for each in values if each.coefficient(thread) == Polynomial.of(1)
        ]
        yield from (str(each) for each in shares if str(each) in self.macros)
        if f"blockDim.{axis}" not in body and not self._call.blocks:
            yield from (str(each) for each in shares if not each.symbols and 0 < each.constant <= _WIDEST[axes > 1])
        in_shared = re.findall(r"\w+", " ".join(re.findall(r"__shared__[^;]*", body)))
        named = [name for name in self.tiles if re.search(r"BLOCK|THREADS", name.upper()) and "PER_THREAD" not in name]
        yield from (name for name in named if axes == 1 or is_given)
        is_likely = is_given or f"blockDim.{axis}" not in body
        yield from (
            name for name in self.macros if name in in_shared and is_likely and (is_given or name in self.tiles)
        )
        if not is_given:
            return
        if f"blockIdx.{axis}" not in body and thread in body:  # one block does it all
            bounds = [each.bound for each in self.indexing.guards if each.value == Polynomial.of(thread)]
            yield from (tidied(str(each)) for each in bounds if each.symbols & set(self.sizes))
        if "blockDim" not in body and thread in body:
            tiles = self.tiles[:_MOST_NAMES]
            shares_of = [f"{a} / {b}" for a, b in itertools.permutations(tiles, 2)]
            yield from (
                *tiles,
                *(f"{a} * {b}" for a, b in itertools.combinations_with_replacement(tiles, 2)),
                *shares_of,
            )
            yield from (f"({a}) * ({b})" for a, b in itertools.combinations_with_replacement(shares_of, 2))
            yield from (f"{a} * {each}" for a in tiles for each in shares_of)

    def grid(self) -> str:
        """The grid's formula. The arrays' shapes come first, since they may be all that bounds an index."""
        if isinstance(given := self._call.grid, str):
            return given
        if self.block == "block_size" and not self._call.blocks and "blockIdx" not in self.indexing.body:
            # One block with a thread for each element.
            self.block = self._first(self.invented, self.known["block_size"]) or self.block
        formulas = [self._grid_axis(axis, given[at] if given else None) for at, axis in enumerate("xyz")]
        while formulas[1:] and formulas[-1] == "1":
            formulas.pop()
        self.known["grid"] = dim_of("grid", ", ".join(formulas), self.known)
        return ", ".join(formulas)

    def _grid_axis(self, axis: str, given: int | None) -> str:
        body, block = self.indexing.body, f"block.{axis}"
        quotients = list(dict.fromkeys(_quotient(*each) for each in self.indexing.demands(axis, self._lengths)))
        covering = [f"ceil({each})" if " / " in each else each for each in quotients]
        is_used = f"blockIdx.{axis}" in body or (axis == "x" and "threadIdx" not in body)
        if given is None:
            return next(iter(covering), f"ceil({self._any_size()} / {block})" if is_used else "1")
        if found := self._first(covering, given):
            return found
        self.is_covering &= not covering or f"gridDim.{axis}" in body
        if (
            not is_used or (given == 1 and "blockIdx" not in body) or f"gridDim.{axis}" in body
        ):  # a grid-stride loop serves any size with the grid that it has
            return str(given)
        # The usual slips and habits are kept as they are, so that the panel shows what they do.
        near = [form.format(each) for form in ("{}", "{} + 1") for each in quotients]
        amounts = [*(tidied(str(each.bound)) for each in self._lengths if "grid" not in str(each.bound)), *self.sizes]
        amounts = [
            *(each for each in amounts if names_in(each)),
            *map(" * ".join, itertools.combinations(self.sizes, 2)),
        ]
        times = [*self.tiles, "2", "4", "8"]
        shares = [block, *self.tiles, *(f"({block} * {each})" for each in times), f"({block} / 32)", "32", "64", "128"]
        shares.sort(key=lambda each: "block." in each and "blockDim" not in body)
        guesses = (f"ceil({as_factor(amount)} / {share})" for share in shares for amount in amounts)
        if found := self._first(itertools.chain(near, amounts * (given > 1), guesses), given):
            return found
        spare = given - (self.value(covering[0]) or given) if covering else 0
        return f"{covering[0]} + {spare}" if spare > 0 else str(given)

    def shared(self) -> str:
        given: Geometry = self._call.shared
        if isinstance(given, str):
            return given
        kind = re.search(r"extern\s+__shared__\s+(?:\w+\s+)*?(\w+)\s+\w+\s*\[", self._call.whole_text)
        element = f"sizeof({kind[1] if kind and self.value(f'sizeof({kind[1]})') else 'float'})"
        threads = (
            " * ".join(f"block.{axis}" for axis, size in zip("xyz", self.known["block"].sizes, strict=True) if size > 1)
            or "block.x"
        )
        if not given or not given[0]:
            return f"{threads} * {element}" if kind and not given else "0"
        names = [*self.tiles, *self.sizes][:_MOST_NAMES]
        counts = [
            threads,
            *names,
            *(f"{a} * {b}" for a, b in itertools.combinations_with_replacement([threads, *names], 2)),
        ]
        counts += [f"{times} * {each}" for times in (2, 3, 4) for each in counts]
        halos = ["2", "1", *(form.format(each) for form in ("2 * {}", "{} - 1", "{}") for each in names)]
        counts += [f"({threads} + {each})" for each in halos] + [f"{threads} / 32"]
        return self._first((f"{each} * {element}" for each in counts), given[0]) or str(given[0])


def _quotient(amount: Polynomial, share: Polynomial) -> str:
    ((term, factor),) = share
    above = [as_factor(tidied(str(amount))), *(each[1:] for each in term if each[0] == "/")]
    below = Polynomial.summed([(tuple(each for each in term if each[0] != "/"), factor)])
    return tidied(" * ".join(above)) if below == Polynomial.of(1) else f"{' * '.join(above)} / {below.bracketed}"


def _joined(sizes: Sequence[int] | Dim) -> str:
    return ", ".join(map(str, sizes.sizes if isinstance(sizes, Dim) else sizes))
