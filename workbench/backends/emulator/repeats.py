"""Remembers what launches did, so that a timing loop's are emulated once."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from workbench.backends.context import Executed
from workbench.backends.emulator.memory.regions import Region
from workbench.core.job import Array

_MOST_BYTES = 512 << 20
_MOST_OF_ONE_LAUNCH = 4
_ALWAYS_HASHED_BYTES, _HASHED_BYTES_PER_THREAD = 1 << 20, 20_000


@dataclass(frozen=True, eq=False)
class _Written:
    before: bytes | None
    after: bytes
    contents: Array | None
    """None once there was no room to keep them."""
    unwritten: Array | None


@dataclass(frozen=True, eq=False)
class _Record:
    read: dict[Region, bytes | None]
    written: dict[Region, _Written]
    executed: Executed

    @property
    def nbytes(self) -> int:
        return sum(each.contents.nbytes for each in self.written.values() if each.contents is not None)


class Repeats:
    def __init__(self) -> None:
        self._digests: dict[Region, bytes] = {}
        self._records = defaultdict[object, list[_Record]](list)
        self._kept, self._kept_bytes = deque[tuple[object, _Record]](), 0

    def changed(self, region: Region) -> None:
        self._digests.pop(region, None)

    def state(self, regions: Iterable[Region], threads: int) -> dict[Region, bytes]:
        """A digest of each region, but for those that would take longer to hash than the launch to run."""
        most = max(_ALWAYS_HASHED_BYTES, _HASHED_BYTES_PER_THREAD * threads)
        return {each: self._digest(each) for each in regions if each in self._digests or each.size <= most}

    def replay(self, key: object, state: dict[Region, bytes]) -> Executed | None:
        """Give memory the results of an earlier launch that found it as it is now, if there is one."""
        for record in self._records.get(key, ()):
            if any(digest is None or state.get(region) != digest for region, digest in record.read.items()):
                continue
            # What it only writes may hold what it found there, or what it left.
            stale = {region: each for region, each in record.written.items() if state.get(region) != each.after}
            if all(each.contents is not None and each.before == state.get(r, b"") for r, each in stale.items()):
                for region, each in stale.items():
                    region.data[:], self._digests[region] = each.contents, each.after
                for region, each in record.written.items():
                    if region.unwritten is not None:
                        region.unwritten &= 0 if each.unwritten is None else each.unwritten
                        region.marks_changed(only_to_written=True)
                return replace(record.executed, is_repeat=True, changed=[each.key for each in stale])
        return None

    def keep(
        self, key: object, state: dict[Region, bytes], touched: Iterable[tuple[Region, str]], executed: Executed
    ) -> None:
        read, written = dict[Region, bytes | None](), dict[Region, _Written]()
        for region, verb in touched:
            if region not in state:
                return
            if verb != "writes":
                read[region] = state[region]
            if verb == "reads":
                continue
            contents = region.data.copy() if region.size <= _MOST_BYTES // 2 else None
            marks = None if region.unwritten is None else region.unwritten.copy()
            written[region] = _Written(state[region], self._digest(region), contents, marks)
        self._records[key] = [record := _Record(read, written, executed), *self._records[key]][:_MOST_OF_ONE_LAUNCH]
        self._kept.append((key, record))
        self._kept_bytes += record.nbytes + _ALWAYS_HASHED_BYTES // 16
        while self._kept_bytes > _MOST_BYTES:
            old_key, old = self._kept.popleft()
            self._kept_bytes -= old.nbytes + _ALWAYS_HASHED_BYTES // 16
            self._records[old_key] = [each for each in self._records[old_key] if each is not old]

    def _digest(self, region: Region) -> bytes:
        if region not in self._digests:
            self._digests[region] = hashlib.sha256(np.ascontiguousarray(region.data).data).digest()
        return self._digests[region]
