"""Textures and surfaces. Their texels are loaded and stored as any global memory is, so the same checks see them."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Reader, Step, decodes, unsupported
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Address, type_bytes
from workbench.backends.emulator.ptx.values import UNSIGNED, dtype_of, spread
from workbench.core.finding import Rejected
from workbench.core.job import Array
from workbench.core.texture import AddressMode, Texture

_GEOMETRIES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2}
# A card keeps a filter's weights in eight bits.
_WEIGHT_STEPS = 256
_NOWHERE = Address("#texel", 0)


def _coordinates(op: Decoding, position: int, type_name: str) -> tuple[Reader, Reader | None, list[Reader]]:
    """Readers of the handle, the layer if there is one, and each coordinate."""
    geometry, (handle, given) = op.required(*_GEOMETRIES), op.elements(position)
    parts = list(given) if isinstance(given, tuple) else [given]
    layer = op.reader(parts.pop(0), "s32") if geometry.startswith("a") else None
    op.touches_memory = True
    return op.reader(handle, "u64"), layer, [op.reader(each, type_name) for each in parts[: _GEOMETRIES[geometry]]]


def _texture(group: Group, handles: Array, line: int | None) -> Texture:
    if (handles != handles[0]).any():
        raise Rejected(unsupported("a fetch whose lanes name different textures", line))
    if (found := group.batch.memory.textures.get(int(handles[0]))) is None:
        message = f"{group.batch.who(group.lanes[0]).capitalize()} uses a texture or a surface that was never created."
        raise Rejected(group.batch.finding("out-of-bounds", message, line, group.lanes[0]))
    return found


def _addresses(texture: Texture, indices: Sequence[Array], layer: Array | None) -> Array:
    strides = texture.texel_bytes, texture.pitch, texture.pitch * max(1, texture.sizes[1])
    offsets = sum(index * stride for index, stride in zip(indices, strides, strict=False))
    if layer is not None:
        offsets = offsets + np.clip(layer.astype(np.int64), 0, texture.sizes[2] - 1) * strides[2]
    return np.asarray(texture.address + offsets)


def _wrapped(index: Array, size: int, mode: AddressMode) -> tuple[Array, Array]:
    """An index within the size, and whether the texel is the border's."""
    if mode is AddressMode.WRAP:
        index = index % size
    elif mode is AddressMode.MIRROR:
        index = np.minimum(index % (2 * size), 2 * size - 1 - index % (2 * size))
    inside = np.clip(index, 0, size - 1)
    return inside, (inside != index) & (mode is AddressMode.BORDER)


def _neighbours(texture: Texture, axis: int, coordinate: Array) -> Iterator[tuple[Array, Array, Array | float]]:
    """Along one axis, each texel that takes part: its index, whether it is the border's, and its weight."""
    size, mode = max(1, texture.sizes[axis]), texture.modes[axis]
    if coordinate.dtype.kind != "f":
        yield *_wrapped(coordinate.astype(np.int64), size, AddressMode.BORDER), 1.0
        return
    place = np.nan_to_num(coordinate.astype(np.float64)).clip(-1e9, 1e9)
    if texture.has_normalized_coordinates:
        place = place * size
    elif mode is not AddressMode.BORDER:
        mode = AddressMode.CLAMP
    if not texture.is_filtered:
        yield *_wrapped(np.floor(place).astype(np.int64), size, mode), 1.0
        return
    lower, steps = np.divmod(np.rint((place - 0.5) * _WEIGHT_STEPS).astype(np.int64), _WEIGHT_STEPS)
    yield *_wrapped(lower, size, mode), 1 - steps / _WEIGHT_STEPS
    yield *_wrapped(lower + 1, size, mode), steps / _WEIGHT_STEPS


@decodes("tex")
def fetch(op: Decoding) -> Step:
    op.ignore("v4|level")  # without mipmaps every level is the first
    result, given = op.type(), op.type()
    handle, layer, coordinates = _coordinates(op, 1, given)
    targets, dtype = [op.writer(each) for each in op.elements(0)], dtype_of(result)
    sites = {width: Site("reads", "global", _NOWHERE, width, op.line) for width in (1, 2, 4, 8, 16)}

    def step(group: Group) -> None:
        texture, layers = _texture(group, handle(group), op.line), layer(group) if layer else None
        channel, sums = np.dtype(texture.dtype), [np.zeros(1) for _ in targets]
        axes = [list(_neighbours(texture, axis, read(group))) for axis, read in enumerate(coordinates)]
        for corner in itertools.product(*axes):
            indices, borders, weights = zip(*corner, strict=True)
            addresses, is_border = _addresses(texture, indices, layers), np.any(np.broadcast_arrays(*borders), axis=0)
            weight = np.prod(np.broadcast_arrays(*weights), axis=0)
            for at, bits in enumerate(addressing.load(group, sites[texture.texel_bytes], channel.itemsize, addresses)):
                values = bits.view(channel).astype(np.float64)
                if texture.is_read_as_fraction and channel.kind != "f":
                    values = np.maximum(values / np.iinfo(channel).max, -1)
                sums[at] = sums[at] + np.where(weight, weight * np.where(is_border, texture.border[at], values), 0)
        kind = np.float32 if channel.kind == "f" or texture.is_read_as_fraction else np.int64
        for target, values in zip(targets, sums, strict=True):
            exact = values.astype(kind)
            group[target] = (exact if kind is np.float32 else exact.astype(np.uint32)).view(dtype)

    return step


@decodes("suld", "sust")
def surface_access(op: Decoding) -> Step:
    is_load, outside = op.name == "suld", op.required("trap", "clamp", "zero")
    op.required("b")
    op.ignore("v2|v4|ca|cg|cs|cv|wb|wt")
    type_name = op.type()
    handle, layer, coordinates = _coordinates(op, int(is_load), "s32")
    size, data = type_bytes(type_name), op.elements(int(not is_load))
    targets = [op.writer(each) for each in data] if is_load else []
    sources = [] if is_load else [op.reader(each, type_name) for each in data]
    site = Site("reads" if is_load else "writes", "global", _NOWHERE, size * len(data), op.line)

    def step(group: Group) -> None:
        surface, lanes = _texture(group, handle(group), op.line), group.lanes
        given = [spread(read(group), len(lanes)).astype(np.int64) for read in coordinates]
        # A surface's x counts bytes.
        ends = [surface.sizes[0] * surface.texel_bytes - site.width, *(each - 1 for each in surface.sizes[1:])]
        inside = [np.clip(each, 0, max(0, end)) for each, end in zip(given, ends, strict=False)]
        strays = np.any([a != b for a, b in zip(given, inside, strict=True)], axis=0) & (outside != "clamp")
        if outside == "trap" and strays.any():
            lane, place = lanes[strays][0], tuple(int(each[strays][0]) for each in given)
            message = (
                f"{group.batch.who(lane).capitalize()} {site.verb} a surface at {place}, outside it. x is in bytes."
            )
            raise Rejected(group.batch.finding("out-of-bounds", message, op.line, lane, count=int(strays.sum())))
        addresses = _addresses(surface, [0 * inside[0], *inside[1:]], layer(group) if layer else None) + inside[0]
        if is_load:
            for target, bits in zip(targets, addressing.load(group, site, size, addresses), strict=True):
                group[target] = np.where(strays, 0, bits).astype(op.register_dtype(target, UNSIGNED[size]))
        elif not strays.all():
            values = [spread(read(group), len(lanes))[~strays] for read in sources]
            addressing.store(group.part(~strays), site, values, addresses[~strays])

    return step
