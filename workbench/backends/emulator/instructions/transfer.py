"""Loads and stores."""

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions import call
from workbench.backends.emulator.instructions.move import with_immediates_as_bits
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.values import UNSIGNED, dtype_of

CACHE_HINTS = r"nc|ca|cg|cs|lu|wb|wt|L[12]::\w+"
SCOPES = r"weak|cta|gpu|sys|cluster"


def space_of(op: Decoding) -> str | None:
    space = op.option("global", "shared", "shared::cta", "shared::cluster", "local", "const", "param")
    return space and space.partition("::")[0]


def _shape(op: Decoding) -> tuple[str | None, bool, str]:
    op.ignore(f"{CACHE_HINTS}|{SCOPES}|v2|v4")
    strong = op.option("volatile", "relaxed", "acquire", "release", "cv") is not None
    space = space_of(op)
    op.touches_memory = space in (None, "global", "shared")
    return space, strong, op.type()


def _is_volatile(op: Decoding) -> bool:
    return not {"volatile", "cv"}.isdisjoint(op.instruction.spelling.split("."))


@decodes("ld", "ldu")
def load(op: Decoding) -> Step:
    space, strong, type_name = _shape(op)
    if call.is_call_parameter(op, op.operands[1]):
        return call.load_parameter(op, type_name)
    op.polls = strong
    dtype = dtype_of(type_name)
    size = dtype.itemsize
    targets = [op.writer(each) for each in op.elements(0)]
    site = op.site = Site(
        "reads", space, op.address(1), size * len(targets), op.line, strong, volatile=_is_volatile(op)
    )
    wide = op.register_dtype(targets[0], UNSIGNED[size])
    narrow = dtype if dtype.kind == "i" else UNSIGNED[size]

    def step(group: Group) -> None:
        for target, value in zip(targets, addressing.load(group, site, size), strict=False):
            group[target] = value if wide is value.dtype else value.view(narrow).astype(wide)

    return step


@decodes("st")
def store(op: Decoding) -> Step:
    space, strong, type_name = _shape(op)
    if call.is_call_parameter(op, op.operands[0]):
        return call.store_parameter(op, type_name)
    releases, count = ".release" in op.instruction.spelling, len(op.elements(1))
    op.operands = (op.operands[0], *op.elements(1))
    type_name = with_immediates_as_bits(op, type_name)
    readers = [op.source(1 + position, type_name) for position in range(count)]
    width = dtype_of(type_name).itemsize * count
    site = op.store = Site("writes", space, op.address(0), width, op.line, strong, releases, volatile=_is_volatile(op))

    def step(group: Group) -> None:
        addressing.store(group, site, [read(group) for read in readers])

    return step
