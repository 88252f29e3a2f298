"""wgmma: four warps multiply 64 rows together, and the tensor cores read shared memory by themselves.

A product is computed as it is issued. Observers find the waits and fences that are missing.
"""

import functools
import re
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution import engines
from workbench.backends.emulator.execution.decoding import Decoding, Reader, Step, decodes
from workbench.backends.emulator.execution.engines import PIECE
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.matrix import Fragment, accumulated, require_whole_warps
from workbench.backends.emulator.memory.site import RELEASE, Site
from workbench.backends.emulator.ptx.syntax import Immediate, Unsupported
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARP, WARPGROUP
from workbench.core.finding import Rejected
from workbench.core.job import Array

_TYPES = ("f16", "bf16", "tf32", "f32", "s8", "u8", "s32")
_ROWS_OF_A_WARP = 16
_SWIZZLE_SPANS = np.array([PIECE, 128, 64, 32])
_WHOLE_WARP = np.array([0xFFFFFFFF], np.uint32)


@dataclass(frozen=True)
class SharedOperand:
    """A matrix that a descriptor points to. Each of its rows is a row of A or a column of B."""

    fragment: Fragment
    is_transposed: bool
    """Whether neighbouring rows are neighbours in memory, where usually neighbouring terms are."""

    @functools.cached_property
    def _pieces(self) -> tuple[Array, Array]:
        """Each piece's row and its place along the terms; if transposed, its term and its place along the rows."""
        rows, terms, size = self.fragment.rows, self.fragment.columns, self.fragment.size
        across, along = (terms, rows) if self.is_transposed else (rows, terms)
        return np.divmod(np.arange(across * along * size // PIECE), along * size // PIECE)

    def addresses(self, descriptors: Array, first_rows: Array) -> Array:
        """By [matrix, piece]. Eight lines of one span each lie together, and the descriptor has the steps beyond."""
        start, leading, stride = ((descriptors[:, None] >> at & 0x3FFF).astype(np.int64) * PIECE for at in (0, 16, 32))
        span, (line, piece) = _SWIZZLE_SPANS[descriptors >> 62][:, None], self._pieces
        if self.is_transposed:
            piece = piece + first_rows[:, None] * self.fragment.size // PIECE
            is_plain = span == PIECE
            leading, stride = np.where(is_plain, stride, leading), np.where(is_plain, leading, stride)
        else:
            line = line + first_rows[:, None]
        spans, within = np.divmod(piece * PIECE, span)
        return engines.swizzled(start + line // 8 * stride + line % 8 * span + spans * leading + within, span)

    def arranged(self, elements: Array) -> Array:
        """What the pieces hold, in order, by [matrix, row, term]."""
        rows, terms = self.fragment.rows, self.fragment.columns
        if self.is_transposed:
            return elements.reshape(-1, terms, rows).swapaxes(1, 2)
        return elements.reshape(-1, rows, terms)


@dataclass(frozen=True)
class Product:
    result: Fragment
    a: Fragment | SharedOperand
    b: SharedOperand
    sign: int

    @property
    def in_shared(self) -> list[SharedOperand]:
        return [each for each in (self.a, self.b) if isinstance(each, SharedOperand)]

    @staticmethod
    def reader_of_keeps(op: Decoding) -> Reader:
        """Of whether the product is added to the sums, or replaces them."""
        return op.source(3, "u32" if isinstance(op.operands[3], Immediate) else "pred")


def product_of(op: Decoding) -> Product:
    shape = op.required(*(each for each in op.modifiers if re.fullmatch(r"m64n\d+k\d+", each)))
    _, n, k = map(int, re.findall(r"\d+", shape))
    d_type, a_type, b_type = (op.required(*_TYPES) for _ in range(3))
    if not all(isinstance(each, Immediate) for each in op.operands[4:]):
        raise Unsupported
    scale_a, scale_b, *transposes = [each.value for each in op.operands[4:] if isinstance(each, Immediate)] or (1, 1)
    *_, transposes_a, transposes_b = 0, 0, *transposes
    a = Fragment(_ROWS_OF_A_WARP, k, a_type, False)
    return Product(
        Fragment(_ROWS_OF_A_WARP, n, d_type, True),
        a if isinstance(op.operands[1], tuple) else SharedOperand(a, bool(transposes_a)),
        SharedOperand(Fragment(n, k, b_type, False), bool(transposes_b)),
        int(scale_a * scale_b),
    )


def leaders_of(lanes: Array, stride: int) -> tuple[Array, Array]:
    """Among the warps of these lanes, the first of each warpgroup; and which of those leads each warp."""
    warps = lanes[::WARP]
    _, leaders, led_by = np.unique(warps - warps % stride % WARPGROUP, return_index=True, return_inverse=True)
    return leaders, led_by


@decodes("wgmma", when=r"^wgmma\.mma_async\.")
def multiply(op: Decoding) -> Step:
    op.ignore("mma_async|sync|aligned")
    saturates, product, op.touches_memory = op.flag("satfinite"), product_of(op), True
    result, (a_site, b_site) = product.result, (engines.engine_site("reads", "shared", op.line, "wgmma") for _ in "ab")
    read_sums = [op.reader(each, "b32") for each in op.elements(0)]
    targets = [op.writer(each) for each in op.elements(0)]
    read_a = [op.reader(each, "b32" if isinstance(product.a, Fragment) else "b64") for each in op.elements(1)]
    read_b = op.source(2, "b64")
    read_keeps = product.reader_of_keeps(op)
    op.flops = 2 * result.rows * result.columns * product.b.fragment.columns // WARP * ("f" in result.type)

    def step(group: Group) -> None:
        _require_whole_warpgroups(group, op.line)
        count, warps = len(group.lanes), group.lanes[::WARP]
        leaders, led_by = leaders_of(group.lanes, group.batch.stride)
        if isinstance(product.a, Fragment):
            a = product.a.matrices(product.a.elements([read(group) for read in read_a], count))
        else:
            first_rows = warps % group.batch.stride % WARPGROUP // WARP * _ROWS_OF_A_WARP
            a = _fetch(group, a_site, product.a, warps, spread(read_a[0](group), count)[::WARP], first_rows)
        descriptors = spread(read_b(group), count)[::WARP][leaders]
        b = _fetch(group, b_site, product.b, warps[leaders], descriptors, np.zeros(len(leaders), np.int64))
        total = (product.sign * a @ b[led_by].swapaxes(1, 2))[:, *result.places].reshape(count, -1)
        if (keeps := read_keeps(group) != 0).any():
            total += np.where(keeps[:, None], result.values(result.elements([r(group) for r in read_sums], count)), 0)
        sums = accumulated(total, result.type, saturates)
        group.update(zip(targets, result.registers(sums, len(targets)), strict=True))

    return step


def _require_whole_warpgroups(group: Group, line: int | None) -> None:
    require_whole_warps(group, line)
    batch = group.batch
    threads = batch.machine.launch.threads_per_block
    if len(short := group.lanes[group.lanes % batch.stride >= threads - threads % WARPGROUP]):
        message = (
            f"{batch.who(short[0]).capitalize()} runs wgmma, but a block of {threads} threads leaves its warpgroup "
            f"short. A warpgroup is the {WARPGROUP} threads from a multiple of {WARPGROUP} on."
        )
        raise Rejected(batch.finding("barrier", message, line, short[0], count=len(short)))


def _fetch(group: Group, site: Site, operand: SharedOperand, lanes: Array, descriptors: Array, rows: Array) -> Array:
    _check_descriptors(group, site, lanes, descriptors)
    addresses = operand.addresses(descriptors, rows)
    pieces = engines.read(group, site, lanes.repeat(addresses.shape[1]), addresses.reshape(-1))
    return operand.arranged(operand.fragment.values(pieces.view(f"u{operand.fragment.size}")))


def _check_descriptors(group: Group, site: Site, lanes: Array, descriptors: Array) -> None:
    batch, memory = group.batch, group.batch.memory
    if (descriptors >> 49 & 7).any():
        raise Unsupported("a wgmma descriptor with a base offset")
    for descriptor, first in zip(*np.unique(descriptors, return_index=True), strict=True):
        start, span = (int(descriptor) & 0x3FFF) * PIECE, int(_SWIZZLE_SPANS[int(descriptor) >> 62])
        region, who = memory.regions.get(memory.slot_of(start + PIECE - 1)), batch.who(lanes[first]).capitalize()
        if region and region.base % PIECE:
            message = (
                f"{who} gives wgmma a descriptor of {region.name}, which starts {region.base % PIECE} bytes past a "
                f"multiple of {PIECE}. A descriptor drops those bits: declare it with __align__({max(128, 8 * span)})."
            )
            raise Rejected(batch.finding("misaligned", message, site.line, lanes[first], buffer=region.name))
        # The copy engine's swizzle follows the address too, so a tile that it fills may lie anywhere.
        if region and span > PIECE and start % (8 * span) >= 128 and not batch.machine.has_tensor_copies:
            message = (
                f"{who} gives wgmma a tile of {region.name} that starts {start % (8 * span)} bytes past a multiple of "
                f"{8 * span:,}. A swizzle of {span} bytes follows the address and not the row, so its pattern starts "
                f"in the middle: put each tile on a multiple of {8 * span:,}, as with __align__({8 * span})."
            )
            batch.report("misaligned", message, site.line, lanes[first : first + 1], "warning", region.name)


@decodes("wgmma", when=r"^wgmma\.(fence|commit_group)\.")
@decodes("setmaxnreg", "griddepcontrol")
def arrange(op: Decoding) -> Step:
    """Instructions that only arrange what the card does when, or with which registers."""
    op.ignore(".*")
    return lambda group: None


@decodes("wgmma", when=r"^wgmma\.wait_group\.")
def wait(op: Decoding) -> Step:
    """The products are done, so any one thread may now tell others that their operands are free."""
    op.ignore("wait_group|sync|aligned")

    def step(group: Group) -> None:
        for observer in group.batch.observers:
            observer.warp_sync(group.lanes, _WHOLE_WARP)
            observer.signalled(RELEASE, group.lanes)

    return step
