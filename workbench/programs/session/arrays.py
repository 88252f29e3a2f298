"""CUDA arrays, copies in three dimensions, textures, surfaces and tensor maps. An array is plain rows here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.backends.context import Error, Span
from workbench.core.tensor_map import TensorMap
from workbench.core.texture import AddressMode, Texture
from workbench.programs.session.calls import Failure
from workbench.programs.session.copies import BY_ADDRESS

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

_LAYERED, _CUBEMAP = 1, 4
_ARRAY, _LINEAR, _PITCHED = 0, 2, 3


class Arrays:
    def __init__(self, session: "Session") -> None:
        self._session, self._arrays = session, dict[int, Texture]()

    def allocate(self, texel: Sequence[int], sizes: Sequence[int], flags: int) -> int:
        if flags & _CUBEMAP:
            self._session.refuse("A cube map")
        width, height, depth = sizes
        array = self._described(texel, (width, height, depth))
        address = self._session.memory.allocate(array.pitch * max(1, height) * max(1, depth))
        self._arrays[address] = replace(array, address=address, is_array=True, is_layered=bool(flags & _LAYERED))
        return address

    def copy_in(
        self,
        array: int,
        x: int,
        y: int,
        source: int,
        pitch: int,
        width: int,
        height: int,
        direction: int,
        stream: int | None = None,
    ) -> None:
        self._session.copies.move(
            self._rows(array, x, y, width, height), Span(source, width, height, pitch), direction, stream
        )

    def copy_out(
        self, array: int, x: int, y: int, target: int, pitch: int, width: int, height: int, direction: int
    ) -> None:
        self._session.copies.move(
            Span(target, width, height, pitch), self._rows(array, x, y, width, height), direction, None
        )

    def copy_box(
        self,
        target: Sequence[Any],
        source: Sequence[Any],
        extent: Sequence[int],
        direction: int,
        stream: int | None = None,
    ) -> None:
        """Each side is an array or else zero, a position, and a pointer with its pitch and its rows to a slice."""
        array = target[0] or source[0]
        width = extent[0] * (self._find(array).texel_bytes if array else 1)
        for z in range(max(1, extent[2])):
            to, of = (self._slice(each, z, width, max(1, extent[1])) for each in (target, source))
            self._session.copies.move(to, of, BY_ADDRESS if array else direction, stream)

    def fill_box(self, box: Sequence[Any], value: int, extent: Sequence[int], stream: int | None = None) -> None:
        for z in range(extent[2]):
            span = self._slice(box, z, extent[0], extent[1])
            self._session.copies.fill_rows(span.address, span.pitch, value, span.width, span.height, stream)

    def create_texture(
        self,
        resource: Sequence[Any],
        modes: Sequence[int],
        is_filtered: int,
        is_normalized: int,
        is_fraction: int,
        border: Sequence[float],
    ) -> int:
        texture = self._of(resource)
        if is_filtered and texture.dtype[0] != "f" and not is_fraction:
            raise Failure(
                Error.InvalidValue, "A texture of integers can be filtered only with cudaReadModeNormalizedFloat."
            )
        return self._session.context.create_texture(
            replace(
                texture,
                modes=tuple(AddressMode(each % len(AddressMode)) for each in modes),
                is_filtered=bool(is_filtered),
                has_normalized_coordinates=bool(is_normalized),
                is_read_as_fraction=bool(is_fraction),
                border=tuple(border),
            )
        )

    def create_surface(self, resource: Sequence[Any]) -> int:
        if resource[0] != _ARRAY:
            raise Failure(Error.InvalidValue, "A surface needs an array from cudaMallocArray.")
        return self._session.context.create_texture(replace(self._of(resource), is_surface=True))

    def encode_tensor_map(
        self, target: int, address: int, data_type: int, swizzle: int, axes: Sequence[Sequence[int]], *options: int
    ) -> None:
        sizes, pitches, box, steps = map(tuple, axes)
        interleave, promotion, fill = options
        tensor = TensorMap(address, data_type, swizzle, sizes, pitches, box, steps, interleave, promotion, fill)
        if mistake := next(tensor.mistakes(), None):
            raise Failure(Error.InvalidValue, mistake)
        if mistake := next(tensor.misalignments(), None):
            raise Failure(Error.InvalidValue, mistake, "misaligned")
        if found := self._session.memory.locate(address):
            found.itemsize = tensor.element_bytes
            tensor = replace(tensor, address=found.address + found.offset_of(address))
        raw = self._session.context.encode(tensor)
        self._session.client.write(Span(target, len(raw)), np.frombuffer(raw, np.uint8))

    def _of(self, resource: Sequence[Any]) -> Texture:
        kind, address, *rest = resource
        if kind == _ARRAY:
            texture = self._find(address)
        elif kind == _PITCHED:
            texture = replace(self._described(rest[0], (rest[1], rest[2], 0)), pitch=rest[3])
        elif kind == _LINEAR:
            texture = self._described(rest[0], (rest[1] // self._described(rest[0], (1, 0, 0)).texel_bytes, 0, 0))
        else:
            self._session.refuse("A texture with mipmaps")
        span = Span(address, texture.sizes[0] * texture.texel_bytes, max(1, texture.sizes[1]), texture.pitch)
        allocation = self._session.copies.place(span, "reads", is_device=True).allocation
        assert allocation
        allocation.is_mirrored = True
        return replace(texture, buffer=allocation.key, address=address)

    def _described(self, texel: Sequence[int], sizes: tuple[int, int, int]) -> Texture:
        kind, *bits = texel
        channels = [each for each in bits if each]
        if kind > 2 or len(set(channels)) != 1 or len(channels) == 3 or channels[0] not in (8, 16, 32) or not sizes[0]:
            said = f"{self._session.site.call} needs a width, and 1, 2 or 4 equal channels of 8, 16 or 32 bits."
            raise Failure(Error.InvalidValue, said)
        return Texture("", 0, f"{'iuf'[kind]}{channels[0] // 8}", len(channels), sizes, sizes[0] * sum(channels) // 8)

    def _rows(self, handle: int, x: int, y: int, width: int, height: int) -> Span:
        array = self._find(handle)
        return Span(array.address + y * array.pitch + x, width, height, array.pitch)

    def _slice(self, box: Sequence[Any], depth: int, width: int, height: int) -> Span:
        handle, (x, y, z), address, pitch, rows = box
        if handle:
            array = self._find(handle)
            x, address, pitch, rows = x * array.texel_bytes, array.address, array.pitch, max(1, array.sizes[1])
        return Span(address + ((z + depth) * rows + y) * pitch + x, width, height, pitch)

    def _find(self, handle: int) -> Texture:
        if handle not in self._arrays:
            raise Failure(
                Error.InvalidResourceHandle, f"{self._session.site.call} is given an array that was never allocated."
            )
        return self._arrays[handle]
