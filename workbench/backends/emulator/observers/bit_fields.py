"""Which bytes of a load matter, in a source with bit-fields. Setting or reading one loads the whole of its word."""

import re

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.observers.dataflow import users_of
from workbench.backends.emulator.ptx.syntax import Immediate, Name
from workbench.compiler.source.text import only_code, with_headers
from workbench.core.job import Program

_MEMBERS = re.compile(r"(?<=[;{}:])\s*+(?!(?:case|default)\b)\w++(?:\s++\w++)++\s*+:(?!:)[^;{}?]*+;")
_FIELD = re.compile(r"(\w++)\s*+:")
_ALL = (1 << 64) - 1
_DEEPEST = 64


class BitFields:
    def __init__(self, program: Program) -> None:
        code = only_code(with_headers(program.text, program.include_folders))
        self._names = {name for members in _MEMBERS.findall(code) for name in _FIELD.findall(members)}
        self._lines = only_code(program.text).split("\n")

    def needed_bits(self, load: Decoding, register: str, block: Block, position: int) -> int:
        """Of a register that the load at this position sets. Bits that only go back where they were are not needed."""
        line = "".join(self._lines[(load.line or 0) - 1 : load.line or 0])
        # `flags |= 4` compiles as setting a field does, and it does need the word's other bits.
        updates_a_word = any(name not in self._names for name in re.findall(r"(\w++|[\])])\s*+[|&^]=", line))
        if not self._names or updates_a_word:
            return _ALL
        return _needed(load, register, block, position, _DEEPEST, {})


def _needed(load: Decoding, register: str, block: Block, position: int, depth: int, known: dict[Decoding, int]) -> int:
    bits = 0
    for user, place in users_of(register, block, position + 1):
        if user.store and load.site and user.name == "st":
            is_put_back = user.store.address.base == load.site.address.base != register
            bits |= 0 if is_put_back else _ALL
        elif (
            not depth
            or len(user.writes) != 1
            or user.name not in ("and", "or", "mov", "cvt", "shl", "shr", "bfe", "bfi")
        ):
            return _ALL
        else:
            if user not in known:
                known[user] = 0  # in a loop, it may come back to itself
                known[user] = _needed(load, min(user.writes), *place, depth - 1, known)
            bits |= _through(user, register, known[user])
    return bits


def _through(op: Decoding, register: str, wanted: int) -> int:
    """The bits of an operand on which the wanted bits of the result depend."""
    operands = op.instruction.operands
    numbers = [int(each.value) for each in operands if isinstance(each, Immediate)]
    match op.name, numbers:
        case "and", [mask]:
            return wanted & mask
        case "shl", [count]:
            return wanted >> count
        case "shr", [count] if ".s" not in op.instruction.spelling:
            return wanted << count & _ALL
        case "bfe", [start, length]:
            return ((1 << length) - 1 << start) * bool(wanted)
        case "bfi", [*_, start, length] if operands[2] == Name(register):
            return wanted & ~((1 << length) - 1 << start)
        case "and" | "or" | "mov", _ if not any(isinstance(each, tuple) for each in operands):
            return wanted
        case "cvt", _ if re.fullmatch(r"cvt\.u\d+\.u\d+", op.instruction.spelling):
            return wanted
    return _ALL * bool(wanted)
