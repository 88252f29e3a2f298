"""Single requests of single warps, picked out of a run's trace."""

from dataclasses import dataclass

import numpy as np

from workbench.analysis.inspection import inspection_of
from workbench.core.banks import phases_of
from workbench.core.card import SECTOR_BYTES, WARP
from workbench.core.job import Array
from workbench.core.result import Run
from workbench.core.trace import AccessSite, TracedLaunch

_SEARCHED_REQUESTS = 16


@dataclass(frozen=True, eq=False)
class WarpRequest:
    site: AccessSite
    width: int
    lanes_can_pair: bool
    lanes: Array
    offsets: Array
    base_address: int

    @property
    def sectors(self) -> Array:
        """Each lane's sector, numbered from the buffer's start."""
        return np.asarray((self.offsets + self.base_address % SECTOR_BYTES) // SECTOR_BYTES)

    @property
    def bytes_used(self) -> int:
        return len(np.unique(self.offsets)) * self.width

    @property
    def ideal_sectors(self) -> int:
        return -(-self.bytes_used // SECTOR_BYTES)

    @property
    def stride(self) -> int:
        """The usual distance between neighbouring lanes' addresses, in bytes."""
        distances, counts = np.unique(np.abs(np.diff(self.offsets)), return_counts=True)
        return int(distances[np.argmax(counts)]) if len(distances) else 0

    @property
    def longest_queue(self) -> int:
        """The most lanes that name one address."""
        return int(np.unique(self.offsets, return_counts=True)[1].max())

    @property
    def cost(self) -> int:
        """Its sectors or wavefronts."""
        return len(np.unique(self.sectors)) if self.site.space == "global" else int(self.wavefronts()[0].max()) + 1

    def wavefronts(self) -> tuple[Array, list[int]]:
        """The pass of the banks that serves each lane, and the passes that there would be even with no conflict."""
        pairs = self.site.verb == "reads" and self.lanes_can_pair
        phases, units, slots = phases_of(self.lanes, self.offsets + self.base_address, self.width, pairs)
        turns, done, unhindered = np.zeros(len(units), int), 0, []
        for phase in np.unique(phases):
            unhindered.append(done)
            queues: dict[int, list[int]] = {}
            for position in np.flatnonzero(phases == phase):
                queue = queues.setdefault(units[position] % slots, [])
                # Lanes can share a word that they read or write, but not one that they update.
                claim = int(position if self.site.verb == "updates" else units[position])
                queue += [] if claim in queue else [claim]
                turns[position] = done + queue.index(claim)
            done += max(map(len, queues.values()))
        return turns, unhindered


@dataclass(frozen=True, eq=False)
class Traffic:
    """One site's part in one launch."""

    launch: TracedLaunch
    site: AccessSite

    @property
    def excess(self) -> int:
        _, actual, ideal = self.launch.totals[self.site]
        return actual - ideal

    @property
    def view(self) -> dict[str, object]:
        """The keywords by which a picture is asked for it."""
        return {"line": self.site.line, "buffer": self.site.buffer, "verb": self.site.verb}

    def warps(self) -> list[tuple[int, int]]:
        """The traced blocks and warps that come here."""
        own = [each for each in self.launch.accesses if each.site == self.site]
        keys = np.unique(np.concatenate([each.blocks * WARP + each.threads // WARP for each in own]))
        return [divmod(key, WARP) for key in keys.tolist()]

    def requests(self, block: int, warp: int) -> list[WarpRequest]:
        found, base = [], self.launch.buffers[self.site.buffer].address
        for each in self.launch.accesses:
            if each.site == self.site and (own := (each.blocks == block) & (each.threads // WARP == warp)).any():
                lanes = each.threads[own].astype(np.int64) % WARP
                found.append(WarpRequest(self.site, each.width, each.lanes_can_pair, lanes, each.offsets[own], base))
        return found

    def __str__(self) -> str:
        where = f"line {self.site.line}" if self.site.line else self.launch.kernel
        return f"{where} {self.site.verb} {self.site.buffer}"


@dataclass(frozen=True)
class RequestIndex:
    """A request's site, block, warp and iteration."""

    traffic: Traffic
    block: int
    warp: int
    iteration: int
    iterations: int

    @property
    def view(self) -> dict[str, object]:
        return self.traffic.view | {"block": self.block, "warp": self.warp, "iteration": self.iteration}

    def __str__(self) -> str:
        site, is_cut = str(self.traffic), self.traffic.site in self.traffic.launch.cut_short
        which = f", iteration {self.iteration} ({self.iterations} {'traced' if is_cut else 'in all'})" * (
            self.iterations > 1
        )
        return f"{site[0].upper()}{site[1:]}: block {self.block}, warp {self.warp}{which}."


def traffic_in(run: Run, space: str) -> list[Traffic]:
    """The traced sites in global or shared memory, by line."""
    found = [
        Traffic(launch, site)
        for launch in inspection_of(run).trace
        for site in dict.fromkeys(each.site for each in launch.accesses)
        if site.space == space
    ]
    return sorted(found, key=lambda each: each.site.line or np.inf)


def find_traffic(run: Run, space: str, line: int | None, buffer: str | None, verb: str | None) -> Traffic:
    """The matching site that wastes most."""
    everything = traffic_in(run, space)
    if not everything:
        raise ValueError(f"This run has no traced access to {space} memory.")
    matches = [
        each
        for each in everything
        if all(wanted in (None, own) for wanted, own in zip((line, buffer, verb), each.view.values(), strict=True))
    ]
    if not matches:
        raise ValueError(f"No traced access is like that. The choices are: {'; '.join(map(str, everything))}.")
    return max(matches, key=lambda each: each.excess)


def find_request(
    traffic: Traffic, block: int | None, warp: int | None, iteration: int | None
) -> tuple[WarpRequest, RequestIndex]:
    """One request of a site: by default the costliest early one of the first warp."""
    warps = traffic.warps()
    chosen = next((each for each in warps if block in (None, each[0]) and warp in (None, each[1])), None)
    if chosen is None:
        blocks, last = ", ".join(map(str, sorted({each[0] for each in warps})[:20])), max(each[1] for each in warps)
        raise ValueError(f"No such warp was traced where {traffic}. Blocks {blocks} were, with warps up to {last}.")
    requests = traffic.requests(*chosen)
    if iteration is None:
        iteration = int(np.argmax([each.cost for each in requests[:_SEARCHED_REQUESTS]]))
    if not 0 <= iteration < len(requests):
        more = " To trace more, raise wb.limits.trace_rounds and trace_addresses, and run it again."
        is_cut = traffic.site in traffic.launch.cut_short
        raise ValueError(f"iteration must be from 0 to {len(requests) - 1}, not {iteration}.{more * is_cut}")
    return requests[iteration], RequestIndex(traffic, *chosen, iteration, len(requests))
