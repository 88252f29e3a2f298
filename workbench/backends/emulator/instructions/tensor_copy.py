"""cp.async.bulk.tensor: a box of a tensor, to or from a tile in shared memory. What lies outside the tensor is zero."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.engines import PIECE, swizzled
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.bulk_copy import Pieces, address_reader, copying
from workbench.backends.emulator.memory.regions import SHARED_WINDOW
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Address, Unsupported
from workbench.backends.emulator.ptx.values import spread
from workbench.core.finding import Kind, Rejected
from workbench.core.job import Array
from workbench.core.tensor_map import MAP_BYTES, TensorMap

_TILE_ALIGNMENT = 128


@decodes("cp", when=r"^cp\.async\.bulk\.tensor\.")
def copy_box(op: Decoding) -> Step:
    op.ignore(r"tensor|tile|[1-5]d")
    stores = isinstance(op.operands[0], tuple)
    pointer, coordinates = op.elements(1 - stores)
    read_pointer, read_tile = op.reader(pointer, "s64"), address_reader(op, int(stores))
    read_corner = [
        op.reader(each, "s32") for each in (coordinates if isinstance(coordinates, tuple) else [coordinates])
    ]
    site = Site("reads", None, Address(None, 0), PIECE, op.line)

    def cut(group: Group) -> Pieces:
        count, tiles = len(group.lanes), read_tile(group)
        corners = np.stack([spread(read(group), count) for read in read_corner], axis=1).astype(np.int64)
        pointers = spread(read_pointer(group), count).tolist()
        maps = {each: _map_at(group, site, pointers.index(each), each) for each in set(pointers)}
        for at, each in enumerate(pointers):
            for kind, problem in _problems(maps[each], corners[at], int(tiles[at]), stores):
                message = f"{group.batch.who(group.lanes[at]).capitalize()} {problem}"
                raise Rejected(group.batch.finding(kind, message, op.line, group.lanes[at]))
        # Where a tensor's rows end within a piece, the copy goes by elements.
        width = min(PIECE if m.sizes[0] * m.element_bytes % PIECE == 0 else m.element_bytes for m in maps.values())
        parts = [_pieces(maps[each], corners[at], int(tiles[at]), width) for at, each in enumerate(pointers)]
        in_tensor, in_tile, is_there = map(np.concatenate, zip(*parts, strict=True))
        askers = np.repeat(np.arange(count), [len(each[0]) for each in parts])
        sources, targets = (in_tile, in_tensor) if stores else (in_tensor, in_tile)
        return Pieces(askers, sources, targets, width, is_there)

    return copying(op, cut, barrier_at=2)


def _map_at(group: Group, site: Site, position: int, address: int) -> TensorMap:
    one = group.part(np.array([position]))
    for end in (address + MAP_BYTES - PIECE, address):
        (access,) = addressing.resolve(one, site, np.array([end]))
    if access.region.space in ("local", "shared"):
        message = (
            f"{group.batch.who(one.lanes[0]).capitalize()} gives the copy engine a tensor map in {access.region.space} "
            "memory, which it cannot reach. Declare the kernel's parameter const __grid_constant__."
        )
        raise Rejected(group.batch.finding("out-of-bounds", message, site.line, one.lanes[0]))
    if found := TensorMap.of_the_emulator(access.region.data[access.start :][:MAP_BYTES].tobytes()):
        return found
    raise Unsupported("a tensor map that neither wb.tensor_map nor a program's cuTensorMapEncodeTiled made for it")


def _problems(tensor: TensorMap, corner: Array, tile: int, stores: bool) -> Iterator[tuple[Kind, str]]:
    if len(corner) != len(tensor.sizes):
        yield "argument", f"gives {len(corner)} coordinates for a tensor map of {len(tensor.sizes)} axes."
    if tile % _TILE_ALIGNMENT:
        past = f"{tile % _TILE_ALIGNMENT} bytes past a multiple of {_TILE_ALIGNMENT}"
        wanted = max(_TILE_ALIGNMENT, 8 * tensor.span)
        yield "misaligned", f"copies a box whose tile in shared memory starts {past}. Declare it __align__({wanted})."
    if past_piece := corner[0] * tensor.element_bytes % PIECE:
        where = f"at element {corner[0]:,} of their rows, {past_piece} bytes past a multiple of {PIECE}"
        yield "misaligned", f"copies a box whose lines start {where}. Start it earlier, and skip what is not needed."
    if stores and (corner < 0).any():
        yield "out-of-bounds", f"stores a box at {tuple(corner.tolist())}. Only a load may start before its tensor."
    if (nbytes := math.prod(tensor.box) * tensor.element_bytes) > SHARED_WINDOW:
        yield "out-of-bounds", f"copies a box of {nbytes:,} bytes, which no block's shared memory can hold."


def _pieces(tensor: TensorMap, corner: Array, tile: int, width: int) -> tuple[Array, Array, Array]:
    """Each piece's address in the tensor and in the tile, and whether the tensor has it."""
    places = _places(tensor.box, tensor.element_bytes, width) + corner * _scales(tensor)
    is_there = ((places >= 0) & (places < tensor.sizes * _scales(tensor))).all(axis=1)
    in_tile = swizzled(tile + width * np.arange(len(places)), max(PIECE, tensor.span))
    return tensor.address + places @ np.array([1, *tensor.pitches]), in_tile, is_there


def _scales(tensor: TensorMap) -> Array:
    return np.array([tensor.element_bytes] + [1] * len(tensor.pitches))


@functools.lru_cache(16)
def _places(box: tuple[int, ...], element_bytes: int, width: int) -> Array:
    """By [piece, axis]: in bytes along the first axis, and in elements along the others."""
    shape = box[0] * element_bytes // width, *box[1:]
    places = np.stack(np.unravel_index(np.arange(math.prod(shape)), shape, order="F"), axis=1)
    places[:, 0] *= width
    return places
