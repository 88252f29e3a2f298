"""Single requests of single warps, picked out of a run's trace."""

from dataclasses import dataclass

import numpy as np

from workbench.emulator.inspection.traffic import SECTOR_BYTES, phases_of
from workbench.model.card import WARP
from workbench.model.job import Array
from workbench.model.outcome import Inspection
from workbench.model.run import Run
from workbench.model.trace import Place, TracedLaunch

_SEARCHED_REQUESTS = 16


def checked_run(run: object) -> Run:
    if not isinstance(run, Run):
        raise ValueError(f"This picture is of a Run, such as wb.run returns, not of {type(run).__name__}.")
    return run


def inspection_of(run: Run) -> Inspection:
    """A run that was not inspected gets a sample of its blocks inspected now, once."""
    if checked_run(run)._inspection is None and run._inspect:
        run._inspection = run._inspect()
    return run._inspection or Inspection([], None, [])


@dataclass(frozen=True, eq=False)
class Request:
    place: Place
    width: int
    lanes_can_pair: bool
    lanes: Array
    offsets: Array
    base_address: int

    @property
    def sectors(self) -> Array:
        """Each lane's, numbered from the buffer's start."""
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
        """In sectors or wavefronts."""
        return len(np.unique(self.sectors)) if self.place.space == "global" else int(self.wavefronts()[0].max()) + 1

    def wavefronts(self) -> tuple[Array, list[int]]:
        """The pass of the banks that serves each lane, and the passes that there would be even with no conflict."""
        pairs = self.place.verb == "reads" and self.lanes_can_pair
        phases, units, slots = phases_of(self.lanes, self.offsets + self.base_address, self.width, pairs)
        turns, done, unhindered = np.zeros(len(units), int), 0, []
        for phase in np.unique(phases):
            unhindered.append(done)
            queues: dict[int, list[int]] = {}
            for position in np.flatnonzero(phases == phase):
                queue = queues.setdefault(units[position] % slots, [])
                # Lanes can share a word that they read or write, but not one that they update.
                claim = int(position if self.place.verb == "updates" else units[position])
                queue += [] if claim in queue else [claim]
                turns[position] = done + queue.index(claim)
            done += max(map(len, queues.values()))
        return turns, unhindered


@dataclass(frozen=True, eq=False)
class Traffic:
    """One place's part in one launch."""

    launch: TracedLaunch
    place: Place

    @property
    def excess(self) -> int:
        _, actual, ideal = self.launch.totals[self.place]
        return actual - ideal

    @property
    def view(self) -> dict[str, object]:
        """The keywords by which a picture is asked for it."""
        return {"line": self.place.line, "buffer": self.place.buffer, "verb": self.place.verb}

    def warps(self) -> list[tuple[int, int]]:
        """The traced blocks and warps that come here."""
        own = [each for each in self.launch.accesses if each.place == self.place]
        keys = np.unique(np.concatenate([each.blocks * WARP + each.threads // WARP for each in own]))
        return [divmod(key, WARP) for key in keys.tolist()]

    def requests(self, block: int, warp: int) -> list[Request]:
        found, base = [], self.launch.buffers[self.place.buffer].address
        for each in self.launch.accesses:
            if each.place == self.place and (own := (each.blocks == block) & (each.threads // WARP == warp)).any():
                lanes = each.threads[own].astype(np.int64) % WARP
                found.append(Request(self.place, each.width, each.lanes_can_pair, lanes, each.offsets[own], base))
        return found

    def __str__(self) -> str:
        where = f"line {self.place.line}" if self.place.line else self.launch.kernel
        return f"{where} {self.place.verb} {self.place.buffer}"


@dataclass(frozen=True)
class Position:
    """Which request it is."""

    traffic: Traffic
    block: int
    warp: int
    iteration: int
    iterations: int

    @property
    def view(self) -> dict[str, object]:
        return self.traffic.view | {"block": self.block, "warp": self.warp, "iteration": self.iteration}

    def __str__(self) -> str:
        place, is_cut = str(self.traffic), self.traffic.place in self.traffic.launch.cut_short
        which = f", iteration {self.iteration} ({self.iterations} {'traced' if is_cut else 'in all'})" * (
            self.iterations > 1
        )
        return f"{place[0].upper()}{place[1:]}: block {self.block}, warp {self.warp}{which}."


def traffic_in(run: Run, space: str) -> list[Traffic]:
    """The traced places in global or shared memory, by line."""
    found = [
        Traffic(launch, place)
        for launch in inspection_of(run).trace
        for place in dict.fromkeys(each.place for each in launch.accesses)
        if place.space == space
    ]
    return sorted(found, key=lambda each: each.place.line or np.inf)


def find_traffic(run: Run, space: str, line: int | None, buffer: str | None, verb: str | None) -> Traffic:
    """Of those that match, the one that wastes most."""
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
) -> tuple[Request, Position]:
    """By default the first warp that comes there, and the costliest of its first requests."""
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
        is_cut = traffic.place in traffic.launch.cut_short
        raise ValueError(f"iteration must be from 0 to {len(requests) - 1}, not {iteration}.{more * is_cut}")
    return requests[iteration], Position(traffic, *chosen, iteration, len(requests))
