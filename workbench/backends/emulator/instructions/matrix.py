"""Tensor-core instructions: mma, wmma, ldmatrix and stmatrix.

One layout serves every fragment. A matrix is cut into pieces of 8 rows; in each piece, four lanes share a row and hold
a run of neighbouring elements each. The pieces go down the matrix first, then across. B is held transposed. This is
the documented layout for mma; wmma's is unspecified.
"""

import functools
import re
from dataclasses import dataclass, replace

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.transfer import space_of
from workbench.backends.emulator.memory.regions import NEAR_SLOTS, NEAR_SPACING
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.rounding import FORMATS
from workbench.backends.emulator.ptx.syntax import Immediate, Unsupported, type_bytes
from workbench.backends.emulator.ptx.values import UNSIGNED, dtype_of, spread
from workbench.core.card import WARP
from workbench.core.finding import Rejected
from workbench.core.job import Array

_TYPES = ("f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32")
_ALIGN = (
    "wmma needs a pointer that is a multiple of 32 bytes, and a leading dimension that is a multiple of 16 bytes. "
    "Otherwise a GPU may fault or use the wrong elements: pad the rows, or mend the offset."
)
_TF32_BITS = np.uint32(0xFFFFE000)


@dataclass(frozen=True)
class Fragment:
    rows: int
    columns: int
    type: str
    is_accumulator: bool

    @property
    def size(self) -> int:
        return type_bytes(self.type)

    @property
    def register_type(self) -> str:
        return "b64" if self.size == 8 else "b32"

    @property
    def per_register(self) -> int:
        return max(1, 4 // self.size)

    @functools.cached_property
    def places(self) -> tuple[Array, Array]:
        """The row and the column of each [lane, element]."""
        run = 2 if self.is_accumulator else self.per_register
        lane, element = np.ogrid[:WARP, : self.rows * self.columns // WARP]
        across, down = np.divmod(element // run, self.rows // 8)
        return 8 * down + lane // 4, (4 * across + lane % 4) * run + element % run

    def elements(self, registers: list[Array], lanes: int) -> Array:
        """The registers' bits, by [lane, element]. wmma's half fragments hold each more than once."""
        packed = np.stack([spread(each, lanes) for each in registers], axis=1).view(UNSIGNED[self.size])
        return packed[:, : self.places[0].shape[1]]

    def registers(self, elements: Array, count: int) -> list[Array]:
        packed = np.ascontiguousarray(elements).view(dtype_of(self.register_type))
        return [packed[:, position % packed.shape[1]].copy() for position in range(count)]

    def values(self, elements: Array) -> Array:
        if self.type in FORMATS:
            return FORMATS[self.type].widen(elements & _TF32_BITS if self.type == "tf32" else elements)
        return elements.view(dtype_of(self.type)).astype(np.float64)

    def matrices(self, elements: Array) -> Array:
        matrices = np.empty((len(elements) // WARP, self.rows, self.columns))
        matrices[:, *self.places] = self.values(elements).reshape(len(matrices), WARP, -1)
        return matrices


def _fragments(op: Decoding, a: str, b: str, c: str) -> tuple[Fragment, Fragment, Fragment]:
    shape = op.required(*(each for each in op.modifiers if re.fullmatch(r"m\d+n\d+k\d+", each)))
    m, n, k = map(int, re.findall(r"\d+", shape))
    if k * type_bytes(a) < 16:
        raise Unsupported  # Volta's m8n8k4 on halves, which has a layout of its own
    return Fragment(m, k, a, False), Fragment(n, k, b, False), Fragment(m, n, c, True)


def require_whole_warps(group: Group, line: int | None) -> None:
    batch, warps = group.batch, group.lanes // WARP
    if len(partial := group.lanes[np.bincount(warps)[warps] < WARP]):
        message = (
            f"{batch.who(partial[0]).capitalize()} runs a matrix instruction without the rest of its warp. "
            "All 32 lanes must run it together, so make the branch the same for a whole warp."
        )
        raise Rejected(batch.finding("barrier", message, line, partial[0], count=len(partial)))


def fragments_of_product(op: Decoding) -> tuple[Fragment, ...]:
    """The layouts of D, A, B and C in D = A × B + C."""
    types = [op.required(*_TYPES) for each in list(op.modifiers) if each in _TYPES]
    d_type, a_type, b_type, c_type = types if len(types) == 4 else (types[0], "f16", "f16", types[-1])
    fragments = _fragments(op, a_type, b_type, c_type)
    return replace(fragments[2], type=d_type), *fragments


def accumulated(total: Array, type_name: str, saturates: bool) -> Array:
    """Exact sums as an accumulator holds them. One of floats truncates."""
    if type_name == "s32":
        return (np.clip(total, -(2**31), 2**31 - 1) if saturates else total).astype(np.int64).astype(np.int32)
    if type_name == "f64":
        return total
    return FORMATS[type_name].encode(FORMATS[type_name].round(total, "rz" if type_name == "f32" else "rn"))


@decodes("mma")
@decodes("wmma", when=r"^wmma\.mma\.")
def multiply(op: Decoding) -> Step:
    # wmma's layouts say how the fragments were loaded, which no longer matters.
    op.ignore("mma|sync|aligned|row|col|rn")
    saturates = op.flag("satfinite")
    result, *fragments = fragments_of_product(op)
    d_type = result.type
    targets = [op.writer(each) for each in op.elements(0)]
    readers = [
        [op.reader(each, fragment.register_type) for each in op.elements(position)]
        for position, fragment in enumerate(fragments, start=1)
    ]
    op.flops = 2 * result.rows * result.columns * fragments[0].columns // WARP * ("f" in d_type)

    def step(group: Group) -> None:
        require_whole_warps(group, op.line)
        a, b, c = (
            fragment.matrices(fragment.elements([read(group) for read in own], len(group.lanes)))
            for fragment, own in zip(fragments, readers, strict=True)
        )
        total = (a @ b.transpose(0, 2, 1) + c)[:, *result.places].reshape(len(group.lanes), -1)
        group.update(zip(targets, result.registers(accumulated(total, d_type, saturates), len(targets)), strict=True))

    return step


@decodes("wmma", when=r"^wmma\.(load|store)\.")
def transfer_fragment(op: Decoding) -> Step:
    op.ignore("sync|aligned")
    loads, role = op.required("load", "store") == "load", op.required("a", "b", "c", "d")
    rows_are_contiguous = (op.required("row", "col") == "row") != (role == "b")
    space, type_name = space_of(op), op.required(*_TYPES)
    factors = "f64" if role in "cd" else type_name
    fragment = _fragments(op, factors, factors, type_name)["abcd".index(role) - (role == "d")]
    major, minor = fragment.places if rows_are_contiguous else reversed(fragment.places)
    stride = op.operands[2] if len(op.operands) > 2 else Immediate(int(minor.max()) + 1)
    read_stride, size = op.reader(stride, "u32"), fragment.size
    run = fragment.per_register if rows_are_contiguous else 1
    site = Site("reads" if loads else "writes", space, op.address(int(loads)), size * run, op.line)
    targets = [op.writer(each) for each in op.elements(0)] if loads else []
    readers = [] if loads else [op.reader(each, fragment.register_type) for each in op.elements(1)]
    op.touches_memory, op.store = True, None if loads else site
    # As on an H100, which reads shared halves by rows of 16 bytes, and stores floats in pairs.
    stores_pairs = (role, type_name, rows_are_contiguous) == ("d", "f32", True)
    reads_halves = size == 2 and role in "ab"

    def step(group: Group) -> None:
        require_whole_warps(group, op.line)
        own, count = group.lanes % WARP, len(group.lanes)
        offsets = (major[own] * read_stride(group)[:, None] + minor[own]) * size
        base = addressing.base_of(group, site).astype(np.int64)
        addresses = base + offsets.T
        starts = base + site.address.offset | read_stride(group) * size
        is_shared = space == "shared" or (space is None and base.max() < NEAR_SPACING * NEAR_SLOTS)
        if (starts % (16 if is_shared and reads_halves else 8 if stores_pairs else 1)).any():
            raise Rejected(group.batch.finding("misaligned", _ALIGN, op.line, group.lanes[0], count=count))
        if len(op.operands) > 2 and (starts % 16).any():
            group.batch.report("misaligned", _ALIGN, op.line, group.lanes, severity="warning")
        if loads:
            columns = [column for each in addresses[::run] for column in addressing.load(group, site, size, each)]
            group.update(zip(targets, fragment.registers(np.stack(columns, axis=1), len(targets)), strict=True))
        else:
            elements = fragment.elements([read(group) for read in readers], count).T
            for position in range(0, len(elements), run):
                addressing.store(group, site, list(elements[position : position + run]), addresses[position])

    return step


@decodes("ldmatrix")
def load_matrices(op: Decoding) -> Step:
    op.ignore(r"sync|aligned|m8n8|x[124]|b16|shared(::cta)?")
    transposes, targets = op.flag("trans"), [op.writer(each) for each in op.elements(0)]
    site = Site("reads", "shared", op.address(1), 16, op.line, lanes_can_pair=False)
    op.touches_memory = True

    def step(group: Group) -> None:
        require_whole_warps(group, op.line)
        # Eight lanes give the addresses of each matrix's rows.
        givers = group.lanes % WARP < 8 * len(targets)
        addresses = spread(addressing.base_of(group, site), len(givers))[givers]
        rows = np.stack(addressing.load(group.part(givers), site, 4, addresses), axis=1)
        matrices = rows.view(np.uint16).reshape(-1, len(targets), 8, 8)
        matrices = matrices.swapaxes(2, 3) if transposes else matrices
        for position, target in enumerate(targets):
            group[target] = np.ascontiguousarray(matrices[:, position]).view(np.uint32).reshape(-1)

    return step


@decodes("stmatrix")
def store_matrices(op: Decoding) -> Step:
    op.ignore(r"sync|aligned|m8n8|x[124]|b16|shared(::cta)?")
    transposes, readers = op.flag("trans"), [op.reader(each, "b32") for each in op.elements(1)]
    site = op.store = Site("writes", "shared", op.address(0), 16, op.line)
    op.touches_memory = True

    def step(group: Group) -> None:
        require_whole_warps(group, op.line)
        count, givers = len(group.lanes), group.lanes % WARP < 8 * len(readers)
        matrices = np.stack([spread(read(group), count).reshape(-1, WARP) for read in readers], axis=1)
        matrices = matrices.view(np.uint16).reshape(-1, len(readers), 8, 8)
        rows = np.ascontiguousarray(matrices.swapaxes(2, 3) if transposes else matrices).view(np.uint32).reshape(-1, 4)
        addressing.store(group.part(givers), site, list(rows.T), spread(addressing.base_of(group, site), count)[givers])

    return step
