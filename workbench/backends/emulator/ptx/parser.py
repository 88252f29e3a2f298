"""PTX text to a Module."""

import re
from collections.abc import Callable
from dataclasses import replace

from workbench.backends.emulator.ptx.syntax import (
    Address,
    CallPath,
    Function,
    Immediate,
    Instruction,
    Label,
    Module,
    Name,
    Operand,
    Unsupported,
    Variable,
    type_bytes,
)
from workbench.compiler.locations import Locator
from workbench.compiler.source.text import without_comments

_TOKEN = re.compile(
    r"""
    \.(?:loc|file|version|target|address_size)\b[^\n]*   # these end with their line, not with a semicolon
    | "(?:\\.|[^"\\])*"
    | \d+\.\d*(?:[eE][-+]?\d+)?
    | \.\w+
    | [\w$%][\w$.]*(?:::[\w.]+)*
    | \S
    """,
    re.VERBOSE,
)
_SPACES = {".global", ".shared", ".const", ".local", ".param"}
_LINKAGES = {".visible", ".weak", ".extern", ".common"}
_CLOSERS = {"{": "}", "(": ")"}


def parse(ptx: str) -> Module:
    """Parse a module. Raises Unsupported for text that it cannot read."""
    try:
        return _Parser(ptx).module()
    except (ValueError, RecursionError) as error:
        raise Unsupported(f"PTX that it cannot read ({error})") from None


class _Parser:
    def __init__(self, ptx: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(without_comments(ptx))
        self._position = 0
        self._locator = Locator(ptx)
        self._paths: dict[tuple[str, ...], CallPath] = {}
        self._origins: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._origin: tuple[str, ...] = ()
        self._line: int | None = None
        self._path: CallPath = ()

    def module(self) -> Module:
        module, is_extern = Module(), False
        while self._position < len(self._tokens):
            token = self._next()
            if token in _LINKAGES:
                is_extern = token == ".extern"
                continue
            if token in (".entry", ".func"):
                function = self._function(is_kernel=token == ".entry")
                if function.body is not None or function.name not in module.functions:
                    module.functions[function.name] = function
            elif token in _SPACES:
                module.variables.append(self._variable(token, is_extern))
                self._expect(";")
            elif token in (".section", ".pragma", ".alias"):
                self._skip_past("}" if token == ".section" else ";")
            elif not token.startswith((".file", ".version", ".target", ".address_size")):
                raise ValueError(f"unexpected {token}")
            is_extern = False
        return module

    def _function(self, is_kernel: bool) -> Function:
        results = self._parameters()
        function = Function(self._next(), self._parameters(), results, is_kernel)
        self._line, self._path = None, ()
        while (token := self._next()) not in ("{", ";"):
            if token == ".pragma":
                self._skip_past(";")
            elif token == ".reqnctapercluster":
                x, y, z = self._integer(), *(self._integer() if self._accept(",") else 1 for _ in range(2))
                function.cluster = x, y, z
        if token == "{":
            function.body = self._scope(function, suffix="")
        return function

    def _parameters(self) -> list[Variable]:
        parameters = []
        if self._accept("("):
            while not self._accept(")"):
                parameters.append(self._variable(self._next()))
                self._accept(",")
        return parameters

    def _variable(self, space: str, is_extern: bool = False) -> Variable:
        alignment, count, type_name = 0, 1, ""
        while (token := self._next()).startswith("."):
            if token == ".align":
                alignment = self._integer()
            elif token == ".attribute":
                self._skip_past(")")
            elif token in (".v2", ".v4"):
                count = int(token[2])
            elif token == ".ptr":
                while self._peek().startswith(".") or self._peek().isdigit():
                    self._next()
            else:
                type_name = token[1:]
        element_bytes = type_bytes(type_name)
        while self._accept("["):
            count *= 0 if self._peek() == "]" else self._integer()
            self._expect("]")
        initial = self._initializer() if self._accept("=") else ()
        nbytes = element_bytes * (count or len(initial))
        return Variable(token, space[1:], type_name, nbytes, alignment or element_bytes, is_extern, initial)

    def _initializer(self) -> tuple[Immediate | Name, ...]:
        values: list[Immediate | Name] = []
        if self._accept("{"):
            while not self._accept("}"):
                values += self._initializer()
                self._accept(",")
        elif self._accept("generic"):
            self._expect("(")
            name = self._next()
            self._expect(")")
            values.append(Name(name, offset=self._offset()))
        elif isinstance(operand := self._operand(), Immediate | Name):
            values.append(operand)
        return tuple(values)

    def _scope(self, function: Function, suffix: str) -> list[Instruction | Label]:
        """Parse a body. A nested scope's names get its suffix, so that inline PTX can reuse them."""
        body: list[Instruction | Label] = []
        declared: set[str] = set()
        families: set[str] = set()
        while (token := self._next()) != "}":
            if token == "{":
                body += self._scope(function, f"@{self._position}")
            elif token.startswith(".loc") and token != ".local":
                self._locate(token)
            elif token == ".reg":
                type_name = self._next()[1:]
                while (name := self._next()) != ";":
                    if name != ",":
                        function.register_types[name + suffix] = type_name
                        (families if self._peek() == "<" else declared).add(name)
                        if self._accept("<"):
                            self._skip_past(">")
            elif token in _SPACES:
                variable = self._variable(token)
                self._expect(";")
                declared.add(variable.name)
                function.variables.append(replace(variable, name=variable.name + suffix))
            elif token == ".pragma":
                self._skip_past(";")
            elif self._accept(":"):
                declared.add(token)
                if self._accept(".branchtargets"):
                    function.branch_tables[token + suffix] = tuple(self._skip_past(";")[::2])
                elif self._accept(".callprototype") or self._accept(".calltargets"):
                    self._skip_past(";")
                else:
                    body.append(Label(token + suffix))
            elif token != ";":
                body.append(self._instruction(token))
        if not suffix:
            return body

        def rename(name: str) -> str:
            in_family = name[-1].isdigit() and name.rstrip("0123456789") in families
            return name + suffix if name in declared or in_family else name

        return [item if isinstance(item, Label) else _with_names(item, rename) for item in body]

    def _locate(self, directive: str) -> None:
        if not (at := self._locator.read(directive)):
            raise ValueError(f"unexpected {directive}")
        place, caller, called_from = at.place, at.caller, at.called_from
        calls = self._paths.get(caller, ((called_from or 0, int(caller[2])),)) if caller[0] else ()
        self._path = self._paths[place] = (*calls, (at.own_line or 0, int(place[2])))
        self._origin = self._origins[place] = place + self._origins.get(caller, caller) if caller[0] else place
        # Line 0 marks code that the compiler merged or moved; the line before it is the best guess.
        if place[1] != "0" or called_from:
            self._line = at.line

    def _instruction(self, token: str) -> Instruction:
        guard = None
        if token == "@":
            negated = self._accept("!")
            guard, token = Name(self._next(), negated), self._next()
        while self._peek().startswith("."):
            token += self._next()
        return Instruction(token, self._operands(";"), guard, self._line, self._path, self._origin)

    def _operands(self, closer: str) -> tuple[Operand, ...]:
        operands: list[Operand] = []
        while not self._accept(closer):
            if operands:
                self._expect(",")
            operand = self._operand()
            operands.append((operand, self._operand()) if self._accept("|") else operand)
        return tuple(operands)

    def _operand(self) -> Operand:
        token = self._next()
        if token in _CLOSERS:
            return self._operands(_CLOSERS[token])
        if token == "[":
            address = Address(None, self._integer()) if self._peek()[0].isdigit() else Address(self._next(), 0)
            address = replace(address, offset=address.offset + self._offset())
            if self._accept(","):  # a texture and its coordinates
                return Name(address.base or ""), *self._operands("]")
            self._expect("]")
            return address
        if token == "!":
            return Name(self._next(), negated=True)
        if token == "-":
            magnitude = _number(self._next())
            if magnitude.float_bytes:
                return replace(magnitude, value=int(magnitude.value) ^ 1 << 8 * magnitude.float_bytes - 1)
            return Immediate(-magnitude.value)
        if token[0].isdigit():
            return _number(token)
        if not re.match(r"[\w$%]", token):
            raise ValueError(f"unexpected {token}")
        return Name(token, offset=self._offset())

    def _offset(self) -> int:
        return self._integer() if self._accept("+") or self._peek() == "-" else 0

    def _integer(self) -> int:
        sign = -1 if self._accept("-") else 1
        return sign * int(_number(self._next()).value)

    def _peek(self) -> str:
        if self._position == len(self._tokens):
            raise ValueError("it ends early")
        return self._tokens[self._position]

    def _next(self) -> str:
        token = self._peek()
        self._position += 1
        return token

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        self._position += found
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise ValueError(f"expected {token}, found {self._peek()}")

    def _skip_past(self, closer: str) -> list[str]:
        return list(iter(self._next, closer))


def _number(token: str) -> Immediate:
    prefix = token[:2].lower()
    if prefix in ("0f", "0d"):
        return Immediate(int(token[2:], 16), 4 if prefix == "0f" else 8)
    if "." in token:
        return Immediate(float(token))
    digits = token.removesuffix("U")
    return Immediate(int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0))


def _with_names(instruction: Instruction, rename: Callable[[str], str]) -> Instruction:
    def renamed(operand: Operand) -> Operand:
        if isinstance(operand, Name):
            return replace(operand, text=rename(operand.text))
        if isinstance(operand, Address) and operand.base:
            return replace(operand, base=rename(operand.base))
        return tuple(map(renamed, operand)) if isinstance(operand, tuple) else operand

    guard = instruction.guard and replace(instruction.guard, text=rename(instruction.guard.text))
    return replace(instruction, operands=tuple(map(renamed, instruction.operands)), guard=guard)
