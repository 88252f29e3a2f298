"""A program's allocations, and which of them an address lies in.

Managed and pinned memory is in two places, at one address: in the program, and on the device. The program's copy is
the true one. It goes to the device before a launch if it has changed, and comes back after one that wrote it.
"""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from workbench.backends.context import Error, Span
from workbench.programs.session.calls import Failure
from workbench.programs.sites import Site

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

UNNAMED = "an allocation"
_PITCH, _POINTER_BYTES = 512, 8
_TRIES_TO_MAP = 8


class Kind(Enum):
    DEVICE, MANAGED, PINNED, REGISTERED, SYMBOL = "device", "managed", "pinned", "registered", "symbol"


@dataclass(eq=False)
class Allocation:
    key: str
    """Its variable's name, then # and a number."""
    kind: Kind
    address: int
    nbytes: int
    site: Site
    host_address: int | None = None
    freed_at: Site | None = None
    is_mirrored: bool = False
    """A kernel may use it, so the device's copy is kept up to date."""
    digest: int | None = None
    itemsize: int = 0
    """As the last kernel took it."""

    @property
    def name(self) -> str:
        return self.key.partition("#")[0]

    def offset_of(self, address: int) -> int:
        is_on_host = self.host_address is not None and 0 <= address - self.host_address < self.nbytes
        return address - (self.host_address or 0 if is_on_host else self.address)


class Memory:
    def __init__(self, session: "Session") -> None:
        self._session, self._starts, self._by_start = session, list[int](), dict[int, Allocation]()
        self.by_key: dict[str, Allocation] = {}
        self._shared: dict[str, Allocation] = {}
        self.is_all_managed = False
        """For Thrust, whose algorithms run on the host, and may be given any device pointer."""

    def locate(self, address: int) -> Allocation | None:
        """The allocation that holds an address, by its copy on either side. It may have been freed."""
        at = bisect.bisect_right(self._starts, address) - 1
        found = self._by_start[self._starts[at]] if at >= 0 else None
        return found if found and address - self._starts[at] < found.nbytes else None

    def stray_ampersand(self, address: int, position: int) -> str:
        """Advice, if this argument of the call in progress is written &name, and that variable holds a pointer."""
        client, written = self._session.client, "".join(self._session.site.arguments[position : position + 1])
        name = re.fullmatch(r"(?:\([\w\s*]+\)\s*)?&\s*(\w+)", written)
        if not name or client.room(address, _POINTER_BYTES, False) < _POINTER_BYTES:
            return ""
        held = int.from_bytes(client.read(Span(address, _POINTER_BYTES)).tobytes(), "little")
        is_pointer = self.locate(held) or client.room(held, 1, False)
        return f"{name[1]} is a pointer already: drop the &." if is_pointer else ""

    def allocate(self, nbytes: int) -> int:
        return self._allocate(Kind.DEVICE, nbytes, self.is_all_managed)

    def allocate_managed(self, nbytes: int) -> int:
        return self._allocate(Kind.MANAGED, nbytes, is_shared=True)

    def allocate_pinned(self, nbytes: int) -> int:
        return self._allocate(Kind.PINNED, nbytes, is_shared=True)

    def allocate_rows(self, width: int, height: int) -> tuple[int, int]:
        pitch = width + -width % _PITCH
        return self.allocate(pitch * height), pitch

    def register(self, address: int, nbytes: int) -> None:
        if (known := self.locate(address)) and not known.freed_at:
            raise Failure(Error.HostMemoryAlreadyRegistered)
        if not nbytes or self._session.client.room(address, nbytes, for_writing=False) < nbytes:
            raise Failure(Error.InvalidValue)
        key = self._new_key()
        if (on_device := self._session.context.allocate(key, nbytes, False)) is None:
            raise Failure(Error.MemoryAllocation)
        self.add(Allocation(key, Kind.REGISTERED, on_device, nbytes, self._session.site, address))

    def unregister(self, address: int) -> None:
        if not (found := self.locate(address)) or found.kind is not Kind.REGISTERED:
            raise Failure(Error.HostMemoryNotRegistered)
        self._release(found)
        self._forget(address, address + 1)

    def device_pointer(self, address: int) -> int:
        if not (found := self.locate(address)) or found.host_address is None or found.freed_at:
            raise Failure(Error.InvalidValue)
        found.is_mirrored = True
        return found.address + found.offset_of(address)

    def describe(self, address: int) -> tuple[int, int, int, int]:
        """The fields of cudaPointerAttributes."""
        if not (found := self.locate(address)) or found.freed_at:
            return 0, -2, 0, address
        kind = {Kind.PINNED: 1, Kind.REGISTERED: 1, Kind.MANAGED: 3}.get(found.kind, 2)
        return kind, 0, found.address + found.offset_of(address), address * (kind != 2)

    def free(self, address: int, waits: bool = True) -> None:
        self._free(address, (Kind.DEVICE, Kind.MANAGED), "cudaMalloc", waits)

    def free_pinned(self, address: int) -> None:
        self._free(address, (Kind.PINNED,), "cudaMallocHost", waits=True)

    def free_all(self) -> None:
        for each in self.live():
            self._release(each)

    def live(self) -> list[Allocation]:
        return [each for each in self.by_key.values() if not each.freed_at and each.kind is not Kind.SYMBOL]

    def add(self, allocation: Allocation) -> None:
        self.by_key[allocation.key] = allocation
        if allocation.host_address is not None:
            self._shared[allocation.key] = allocation
        for start in {allocation.address, allocation.host_address or allocation.address}:
            self._forget(start, start + allocation.nbytes)
            bisect.insort(self._starts, start)
            self._by_start[start] = allocation

    def mirror_all(self) -> None:
        for each in self._shared.values():
            each.is_mirrored = True

    def push(self) -> list[str]:
        """Bring the device's copies up to date, and say which they are."""
        client, mirrored = self._session.client, [each for each in self._shared.values() if each.is_mirrored]
        for each in mirrored:
            assert each.host_address
            if (digest := client.digest(each.host_address, each.nbytes)) != each.digest:
                self._session.context.write(
                    Span(each.address, each.nbytes), client.read(Span(each.host_address, each.nbytes))
                )
                each.digest = digest
        return [each.key for each in mirrored]

    def pull(self, keys: Sequence[str]) -> None:
        client = self._session.client
        for each in filter(None, map(self._shared.get, keys)):
            assert each.host_address
            client.write(
                Span(each.host_address, each.nbytes), self._session.context.read(Span(each.address, each.nbytes))
            )
            each.digest = client.digest(each.host_address, each.nbytes)

    def report_leaks(self) -> None:
        for site, leaked in self._by_site():
            times = f", in {len(leaked):,} allocations" * (len(leaked) > 1)
            call = "cudaFreeHost" if leaked[0].kind is Kind.PINNED else "cudaFree"
            said = f"{leaked[0].name} is never freed: {sum(each.nbytes for each in leaked):,} bytes{times}."
            self._session.report("leak", f"{said} Give it to {call}.", site, "warning")

    def _by_site(self) -> Iterator[tuple[Site, list[Allocation]]]:
        live = [each for each in self.live() if each.kind is not Kind.REGISTERED]
        return ((site, [each for each in live if each.site == site]) for site in dict.fromkeys(e.site for e in live))

    def _allocate(self, kind: Kind, nbytes: int, is_shared: bool) -> int:
        session = self._session
        for _ in range(_TRIES_TO_MAP * bool(nbytes)):
            if (address := session.context.allocate(key := self._new_key(), nbytes, is_shared)) is None:
                break
            if not is_shared or session.client.map(address, nbytes):
                host = address if is_shared else None
                self.add(
                    Allocation(key, kind, address, nbytes, session.site, host, is_mirrored=kind is not Kind.PINNED)
                )
                return address
            # The program has something else there. The allocation is kept, so that the next gets another address.
            self.by_key[key] = Allocation(key, kind, address, 0, session.site, freed_at=session.site)
        if nbytes:
            raise Failure(Error.MemoryAllocation)
        return 0

    def _new_key(self) -> str:
        written = "".join(self._session.site.arguments[:1])
        name = re.sub(r"^.*(?:[)&]|<.*>\s*\()\s*(?=[A-Za-z_])|[\s)]+$", "", written).replace("#", "")
        return f"{name or UNNAMED}#{len(self.by_key)}"

    def _free(self, address: int, kinds: Sequence[Kind], maker: str, waits: bool) -> None:
        session, found = self._session, self.locate(address)
        session.raise_fault()
        if not address:
            return
        call, here = session.site.call, session.site.file
        if found and found.freed_at:
            raise Failure(
                Error.InvalidValue,
                f"{call} frees {found.name} again. It was freed on {found.freed_at.seen_from(here)}.",
            )
        if not found or found.kind not in kinds:
            what = f"{found.kind.value} memory" if found else "memory that the device knows nothing of"
            advice = (not found and self.stray_ampersand(address, 0)) or f"It frees only what {maker} gave."
            raise Failure(Error.InvalidValue, f"{call} is given {what}. {advice}")
        if address != found.address:
            raise Failure(
                Error.InvalidValue,
                f"{call} is given an address {address - found.address:,} bytes into {found.name}, not its start.",
            )
        if waits:
            session.streams.synchronize_device()
        self._release(found)

    def _release(self, allocation: Allocation) -> None:
        allocation.freed_at = self._session.site
        self._session.context.free(allocation.key)
        self._session.streams.forget(allocation.key)
        if self._shared.pop(allocation.key, None) and allocation.host_address == allocation.address:
            self._session.client.unmap(allocation.address, allocation.nbytes)

    def _forget(self, start: int, end: int) -> None:
        """Drop whatever was known to lie there, since a card uses freed addresses again."""
        first, last = (bisect.bisect_left(self._starts, each) for each in (start, end))
        for each in self._starts[first:last]:
            del self._by_start[each]
        del self._starts[first:last]
