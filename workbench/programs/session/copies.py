"""Copies and fills, and the mistakes that are made in them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.backends.context import Error, Footprint, Span
from workbench.core.job import Array
from workbench.programs.session.calls import Failure
from workbench.programs.session.memory import Allocation, Kind
from workbench.programs.session.streams import Stream
from workbench.programs.sites import Site

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

# By cudaMemcpyKind. The next, cudaMemcpyDefault, goes by the addresses.
_DIRECTIONS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice")
BY_ADDRESS = 4
# Rough rates for an H100 on PCIe 5, in bytes a microsecond.
_PAGEABLE, _PINNED, _ON_DEVICE, _LATENCY_US = 10e3, 50e3, 1.3e6, 3.0


@dataclass(frozen=True)
class Place:
    span: Span
    allocation: Allocation | None
    """None for the program's ordinary memory."""
    room: int = 0
    """In ordinary memory, the bytes that its array is known to have."""

    @property
    def is_on_host(self) -> bool:
        return self.allocation is None or self.allocation.host_address is not None

    def footprints(self, verb: str) -> list[Footprint]:
        if self.allocation is None:
            return []
        span = self.span
        starts = self.allocation.offset_of(span.address) + np.arange(span.height) * span.pitch
        return [Footprint(self.allocation.key, verb, np.stack([starts, starts + span.width], axis=1), True)]


class Copies:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.last_written: dict[str, tuple[Site, int]] = {}
        """For each allocation, the call that last wrote from its start, and how many bytes."""
        self._short: dict[Allocation, tuple[Site, int] | None] = {}

    def copy(self, target: int, source: int, nbytes: int, direction: int, stream: int | None = None) -> None:
        self.move(Span(target, nbytes), Span(source, nbytes), direction, stream)

    def copy_rows(
        self,
        target: int,
        target_pitch: int,
        source: int,
        pitch: int,
        width: int,
        height: int,
        direction: int,
        stream: int | None = None,
    ) -> None:
        self._check_pitch(width, min(pitch, target_pitch))
        self.move(Span(target, width, height, target_pitch), Span(source, width, height, pitch), direction, stream)

    def fill(self, address: int, value: int, nbytes: int, stream: int | None = None) -> None:
        self.put(Span(address, nbytes), np.array([value & 0xFF], np.uint8), stream)

    def fill_rows(
        self, address: int, pitch: int, value: int, width: int, height: int, stream: int | None = None
    ) -> None:
        self._check_pitch(width, pitch)
        self.put(Span(address, width, height, pitch), np.array([value & 0xFF], np.uint8), stream)

    def put(self, span: Span, raw: Array, stream: int | None) -> None:
        """Write device memory. `raw` has all the bytes, or one for all."""
        if not span.extent:
            return
        place = self.place(span, "writes", is_device=True)

        def perform(on: Stream) -> None:
            self._session.streams.enqueue(on, _LATENCY_US + span.extent / _ON_DEVICE / 2, place.footprints("writes"))
            self.write(place, raw)

        self._session.streams.submit(stream, perform)

    def move(self, to: Span, of: Span, direction: int, stream: int | None) -> None:
        session = self._session
        if not 0 <= direction <= BY_ADDRESS:
            raise Failure(
                Error.InvalidMemcpyDirection,
                f"{session.site.call}'s direction is {direction}, which is no cudaMemcpyKind.",
            )
        if not to.extent:
            return
        self._check_direction(to, of, direction)
        target, source = self.place(to, "writes"), self.place(of, "reads")
        if target.span.width < to.width:  # the rest would overwrite whatever lies after the host's array
            source = Place(of._replace(width=target.span.width), source.allocation)
        is_pageable = target.allocation is None or source.allocation is None
        rate = _PAGEABLE if is_pageable else _PINNED if target.is_on_host != source.is_on_host else _ON_DEVICE
        self._note_extent(target, source)

        def perform(on: Stream) -> None:
            touched = [*source.footprints("reads"), *target.footprints("writes")]
            us = _LATENCY_US + to.width * to.height / rate
            to_host = target.is_on_host if target.is_on_host != source.is_on_host else None
            session.streams.enqueue(on, us, touched, is_awaited=stream is None, to_host=to_host)
            if target.allocation is None:
                session.streams.wait_for(on)
            if not (target.is_on_host or source.is_on_host):
                session.context.copy(target.span, source.span)
            else:
                raw = self.read(source)
                self.write(target, np.pad(raw, (0, target.span.width * to.height - raw.size)))

        session.streams.submit(stream, perform)

    def read(self, place: Place) -> Array:
        return (
            self._session.client.read(self._on_host(place))
            if place.is_on_host
            else self._session.context.read(place.span)
        )

    def write(self, place: Place, raw: Array) -> None:
        span = place.span
        if place.is_on_host:
            self._session.client.write(self._on_host(place), np.broadcast_to(raw, span.width * span.height))
        else:
            self._session.context.write(span, raw)
        if place.allocation and not place.allocation.offset_of(span.address):
            self.last_written[place.allocation.key] = self._session.site, span.extent

    def place(self, span: Span, verb: str, is_device: bool = False) -> Place:
        """Where some bytes lie. Raises Failure where a card refuses them."""
        session = self._session
        site, found = session.site, session.memory.locate(span.address)
        opening = f"{site.call} {verb} {span.extent:,} bytes"
        if found and found.freed_at:
            said = f"{opening} of {found.name}, which was freed on {found.freed_at.seen_from(site.file)}."
            raise Failure(Error.InvalidValue, said, "out-of-bounds")
        if found and (offset := found.offset_of(span.address)) + span.extent > found.nbytes:
            where = f" from byte {offset:,}" * bool(offset)
            made = f", from {found.site.seen_from(site.file)}" * (found.kind is not Kind.SYMBOL)
            is_count = (
                not offset and span.extent / found.nbytes in (2, 4, 8) and "sizeof" not in "".join(found.site.arguments)
            )
            advice = " An allocation's size is in bytes: multiply its count by sizeof." * (is_count and bool(made))
            raise Failure(
                Error.InvalidValue,
                f"{opening}{where} of {found.name}, which has {found.nbytes:,}{made}.{advice}",
                "out-of-bounds",
            )
        if found:
            return Place(span, found)
        known = session.array_sizes[verb == "reads"]
        room = session.client.room(span.address, span.extent * 8 if known < 0 else known, verb == "writes")
        if is_device and room:
            raise Failure(Error.InvalidValue, f"{opening} of host memory, and needs a pointer from cudaMalloc.")
        if not room:
            what = "a null pointer" if not span.address else f"{span.address:#x}, which is in no allocation"
            raise Failure(Error.InvalidValue, f"{opening} at {what}. Check that the pointer was set.", "out-of-bounds")
        if room < span.extent:
            advice = session.memory.stray_ampersand(span.address, verb == "reads")
            said = f"{opening} of a host array that has {room:,}. {advice or 'Make the array as large as the copy.'}"
            if span.height > 1:
                raise Failure(Error.InvalidValue, said, "out-of-bounds")
            session.report("out-of-bounds", said)
            span = span._replace(width=room)
        return Place(span, None, room)

    def report_short_copies(self) -> None:
        for allocation, short in self._short.items():
            if short:
                site, nbytes = short
                said = f"{site.call} fetches {nbytes:,} of the {allocation.nbytes:,} bytes of {allocation.name}."
                self._session.report("argument", f"{said} {count_advice(nbytes)}", site)

    def _note_extent(self, target: Place, source: Place) -> None:
        """Suspect a fetch of as many bytes as there are elements, into room for all, unless another fetch follows."""
        if (found := source.allocation) and target.allocation is None:
            site, nbytes = self._session.site, source.span.extent
            is_count = found.itemsize > 1 and nbytes * found.itemsize == found.nbytes == target.room
            is_suspect = is_count and source.span.address == found.address and "sizeof" not in "".join(site.arguments)
            self._short[found] = (site, nbytes) if is_suspect and self._short.get(found, True) else None

    def _check_direction(self, to: Span, of: Span, direction: int) -> None:
        memory, sides = self._session.memory, list[bool]()
        if direction == BY_ADDRESS or memory.is_all_managed:
            return
        for span, is_said_device in ((of, direction >= 2), (to, direction % 2 == 1)):
            if found := memory.locate(span.address):
                sides.append(is_said_device if found.host_address is not None else True)
            else:
                sides.append(is_said_device and not self._session.client.room(span.address, 1, False))
        if (actual := 2 * sides[0] + sides[1]) != direction:
            source, target = ("device" if each else "host" for each in sides)
            swapped = ", or swap the two: the destination comes first" * (sides[0] != sides[1] and direction in (1, 2))
            said = (
                f"{self._session.site.call} is told cudaMemcpy{_DIRECTIONS[direction]}, "
                f"but its source is {source} memory"
            )
            lacking = [
                self._advice_for_device(span.address, position)
                for span, position, is_said_device in ((of, 1, direction >= 2), (to, 0, direction % 2 == 1))
                if is_said_device and not actual
            ]
            advice = lacking[0] if lacking else f"Write cudaMemcpy{_DIRECTIONS[actual]}{swapped}."
            raise Failure(Error.InvalidValue, f"{said} and its destination {target} memory. {advice}")

    def _advice_for_device(self, address: int, position: int) -> str:
        """For one of a copy's first two arguments, which should be device memory and is the host's."""
        session = self._session
        if symbol := session.modules.symbol_named_by(address):
            return f"Host code reaches {symbol.name} with cudaMemcpy{('To', 'From')[position]}Symbol."
        return (
            session.memory.stray_ampersand(address, position)
            or f"Its {('destination', 'source')[position]} needs a pointer from cudaMalloc."
        )

    def _check_pitch(self, width: int, pitch: int) -> None:
        if width > pitch:
            said = (
                f"{self._session.site.call} has rows of {width:,} bytes, and a pitch of only {pitch:,}. "
                "Both are in bytes."
            )
            raise Failure(Error.InvalidPitchValue, said)

    @staticmethod
    def _on_host(place: Place) -> Span:
        found, span = place.allocation, place.span
        return (
            span._replace(address=found.host_address + found.offset_of(span.address))
            if found and found.host_address
            else span
        )


def count_advice(count: int) -> str:
    return f"{count:,} is a count of elements, where bytes belong: multiply it by sizeof."
