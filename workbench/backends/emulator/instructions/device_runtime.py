"""The functions that the driver supplies to kernels: printf, assert, malloc and free."""

import re
import struct
from collections.abc import Callable

import numpy as np

from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.ptx.values import joined_words
from workbench.core.finding import Rejected
from workbench.core.job import Array
from workbench.system.limits import limits

_CONVERSION = re.compile(rb"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?([diouxXeEfFgGaAcsp%])")
_LONGEST_STRING = 1 << 16


def _bytes_at(group: Group, lane: int, address: int, most: int) -> bytes:
    """Read a lane's memory. Empty where the address is in no region."""
    region = group.batch.memory.regions.get(group.batch.memory.slot_of(address))
    if region is None or not 0 <= (offset := address - region.base) < region.size:
        return b""
    start = offset + region.stride * {"local": lane, "shared": lane // group.batch.stride}.get(region.space, 0)
    return region.data[start : start + min(most, region.size - offset)].tobytes()


def _string_at(group: Group, lane: int, address: int) -> bytes:
    return _bytes_at(group, lane, address, _LONGEST_STRING).partition(b"\0")[0] if address else b"(null)"


def _formatted(group: Group, lane: int, template: bytes, packed: bytes) -> tuple[bytes, int]:
    """The text and the number of arguments used. Each argument is aligned to its size in `packed`."""
    position = used = 0

    def take(code: str) -> int:
        nonlocal position, used
        size = struct.calcsize(code)
        position, used = position + -position % size + size, used + 1
        value: int = struct.unpack(code, packed[position - size : position].ljust(size, b"\0"))[0]
        return value

    def convert(match: re.Match[bytes]) -> bytes:
        flags, width, precision, length, kind = (part.decode() for part in match.groups(b""))
        if kind == "%":
            return b"%"
        columns = take("i") if width == "*" else int(width or 0)
        digits = take("i") if precision == "*" else -1 if match[3] is None else int(precision or 0)
        layout = f"%{flags}{'-' * (columns < 0)}{min(abs(columns), _LONGEST_STRING) or ''}"
        spec = layout + (f".{min(digits, _LONGEST_STRING)}" if digits >= 0 else "")
        if kind == "s":
            return f"{spec}s".encode() % _string_at(group, lane, take("Q"))
        if kind == "c":
            return f"{layout}c".encode() % (take("I") & 0xFF)
        if kind == "p":
            return f"{layout}s".encode() % (b"%#x" % address if (address := take("Q")) else b"(nil)")
        if kind in "aA":
            text = re.sub(r"\.?0*p", "p", float(take("d")).hex())
            return (f"{layout}s" % (text.upper() if kind == "A" else text)).encode()
        if kind in "eEfFgG":
            return (f"{spec}{kind}" % take("d")).encode()
        bits = {"": 32, "h": 16, "hh": 8, "l": 8 * struct.calcsize("l")}.get(length, 64)
        value = take("Q" if bits == 64 else "I") % (1 << bits)
        value -= (value >> bits - 1 << bits) if kind in "di" else 0
        if "#" in flags and (kind == "o" or not value):
            return (f"{layout}s" % f"{'0' * bool(value)}{value:o}").encode()
        return (f"{spec}{kind}" % value).encode()

    return _CONVERSION.sub(convert, template), used


def _printf(group: Group, words: list[Array], line: int | None) -> list[Array]:
    printed, counts = group.batch.machine.printed, np.zeros(len(group.lanes), np.uint32)
    templates, packs = (joined_words(words[at], words[at + 1], len(counts)) for at in (0, 2))
    calls = zip(group.lanes.tolist(), templates, packs, strict=True)
    for position, (lane, template, arguments) in enumerate(calls):
        if len(printed) > limits.printf_bytes:
            break
        packed = _bytes_at(group, lane, arguments, 512)
        text, counts[position] = _formatted(group, lane, _string_at(group, lane, template), packed)
        printed += text
    return [counts]


def _assertion_failed(group: Group, words: list[Array], line: int | None) -> list[Array]:
    batch, lane = group.batch, int(group.lanes[0])
    condition = _string_at(group, lane, joined_words(words[0], words[1], len(group.lanes))[0]).decode(errors="replace")
    message = f"assert({condition}) failed in {batch.who(lane)}. Print the values that it tests, just before it."
    raise Rejected(batch.finding("assert", message, line, lane, count=len(group.lanes)))


def _malloc(group: Group, words: list[Array], line: int | None) -> list[Array]:
    name = f"the allocation on line {line}" if line else "an allocation"
    sizes = joined_words(words[0], words[1], len(group.lanes))
    addresses = np.array([group.batch.memory.allocate(name, size) for size in sizes], np.uint64)
    return [addresses.astype(np.uint32), (addresses >> 32).astype(np.uint32)]


def _free(group: Group, words: list[Array], line: int | None) -> list[Array]:
    batch = group.batch
    for lane, address in zip(group.lanes, joined_words(words[0], words[1], len(group.lanes)), strict=True):
        if address and not batch.memory.free(address):
            message = (
                f"{batch.who(lane).capitalize()} frees address {address:#x}, which malloc did not give or which is "
                "free already. Let one thread free each allocation, once."
            )
            raise Rejected(batch.finding("out-of-bounds", message, line, lane))
    return []


LIBRARY: dict[str | None, Callable[[Group, list[Array], int | None], list[Array]]] = {
    "vprintf": _printf,
    "__assertfail": _assertion_failed,
    "malloc": _malloc,
    "free": _free,
}
