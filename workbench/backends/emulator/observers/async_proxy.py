"""Finds the waits and fences that are missing round Hopper's copy engine and tensor cores.

Both read shared memory by a way of their own, the async proxy, and go on reading after the instruction has been issued.
"""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.engines import PIECE
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.memory.site import Awaited, Site
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARPGROUP
from workbench.core.job import Array

_GROUPS = re.compile(r"(wgmma|cp\.async\.bulk)\.(commit|wait)_group")
_SIGNALS = re.compile(r"bar(?!\.warp)|mbarrier\.arrive|atom|red\.|st\.(volatile|release)")
_READERS = {"wgmma": "wgmma", "bulk_group": "a bulk copy", "mbarrier": "a bulk copy"}
_MOST_UNTOLD = 64
_WAITS = {"wgmma": "wgmma.wait_group", "bulk_group": "cp.async.bulk.wait_group.read"}


@dataclass(frozen=True, eq=False)
class _Reading:
    """Pieces that are being read, each for a lane and in one of its groups."""

    site: Site
    region: Region
    cells: Array
    lanes: Array
    groups: Array

    def only(self, chosen: Array) -> "_Reading":
        return _Reading(self.site, self.region, self.cells[chosen], self.lanes[chosen], self.groups[chosen])


class AsyncProxy(Observer):
    def __init__(self, routines: Iterable[Routine]) -> None:
        self.breakpoints = []
        for block in (block for routine in routines for block in routine.blocks):
            for position, op in enumerate(block.decoded):
                if op.instruction.spelling.startswith("fence.proxy.async"):
                    self.breakpoints.append((block, position, self._fence))
                elif _SIGNALS.match(op.instruction.spelling):
                    self.breakpoints.append((block, position, self._signal))
                elif match := _GROUPS.match(op.instruction.spelling):
                    kind: Awaited = "wgmma" if match[1] == "wgmma" else "bulk_group"
                    newest_left = int(getattr(op.operands[0], "value", 0)) if op.operands else 0
                    commit, wait = (
                        functools.partial(self._commit, kind),
                        functools.partial(self._wait, kind, newest_left),
                    )
                    self.breakpoints.append((block, position, commit if match[2] == "commit" else wait))

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._readings = batch, list[_Reading]()
        self._untold: list[_Reading] = []
        """Products that are done, of which only their own warpgroups know, since those have not signalled yet."""
        self._commits = {kind: np.zeros(batch.width, np.int32) for kind in _WAITS}
        cells = {region: len(batch.blocks) * region.stride // PIECE for region in batch.memory.shared}
        self._readers = {region: np.zeros(count, np.int32) for region, count in cells.items()}
        self._unfenced = {region: np.zeros(count, np.int32) for region, count in cells.items()}
        """The line of the store that a piece has had since its block's last fence, or -1 if that has none."""

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        site, region = access.site, access.region
        if region.space != "shared" or (site.verb == "reads" and not site.awaited_by):
            return
        cells = _cells(access)
        if site.verb == "reads":
            self._read(access, cells)
        elif site.awaited_by:
            self._unfenced[region][cells] = 0
        else:
            self._check_write(access, cells)
            self._unfenced[region][cells] = site.line or -1

    def copy_started(self, access: Access) -> None:
        if access.region.space == "shared":
            self._check_write(access, _cells(access))

    def bulk_copy_started(self, access: Access, origins: Array) -> None:
        self.copy_started(access)

    def finish_batch(self) -> None:
        batch = self._batch
        unawaited = [(each.site, each.lanes[:1]) for each in self._readings if each.site.awaited_by == "bulk_group"]
        for site, lanes in unawaited[:1]:
            message = (
                f"{batch.who(lanes[0]).capitalize()} ends while its bulk copy may still be reading shared memory, "
                "which goes with the block. Commit the copy's group, and wait for it."
            )
            batch.report("race", message, site.line, lanes, "warning")
        for copy in [each[0] for each in batch.transactions.copies.values()][:1]:
            message = (
                f"{batch.who(copy.lane).capitalize()} starts a bulk copy that nobody waits for, so it may land after "
                "its block has ended. Wait on its mbarrier, in the phase that the copy ends."
            )
            batch.report("race", message, copy.site.line, np.array([copy.lane]), "warning")

    def _read(self, access: Access, cells: Array) -> None:
        batch, site, region, lanes = self._batch, access.site, access.region, access.pointers.lanes
        assert site.awaited_by
        if len(stale := np.flatnonzero(self._unfenced[region][cells])):
            line, place = self._unfenced[region][cells[stale[0]]], self._place(access, stale[0])
            message = (
                f"{batch.who(lanes[stale[0]]).capitalize()} has {_READERS[site.awaited_by]} read {place}, which an "
                f"ordinary store wrote{f' on line {line}' * int(line > 0)}, and may see what was there before. Let the "
                "threads that store run fence.proxy.async before the barrier."
            )
            batch.report("race", message, site.line, lanes[stale[:1]], "warning", place=("unfenced", int(line)))
        if site.awaited_by in _WAITS:
            self._readings.append(_Reading(site, region, cells, lanes, self._commits[site.awaited_by][lanes]))
            np.add.at(self._readers[region], cells, 1)

    def _check_write(self, access: Access, cells: Array) -> None:
        if self._readings and len(busy := np.flatnonzero(self._readers[access.region][cells])):
            reader = next(e.site for e in self._readings if e.region is access.region and cells[busy[0]] in e.cells)
            assert reader.awaited_by
            wait = _WAITS[reader.awaited_by]
            advice = f"A barrier does not wait for that: commit its group, and run {wait} before the barrier."
            self._report_write(access, busy, reader, advice)
        for each in (each for each in self._untold if each.region is access.region):
            if len(hits := np.flatnonzero(np.isin(cells, each.cells))):
                groups, width = self._warpgroups(each.lanes), self._batch.width
                keys = np.unique(each.cells * width + groups)
                mine = cells[hits] * width
                readers = np.searchsorted(keys, mine + width) - np.searchsorted(keys, mine)
                others = readers - np.isin(mine + self._warpgroups(access.pointers.lanes[hits]), keys)
                if others.any():
                    advice = "A wait covers only its own warpgroup's products: put a barrier after it, or add a stage."
                    self._report_write(access, hits[others > 0], each.site, advice)

    def _report_write(self, access: Access, positions: Array, reader: Site, advice: str) -> None:
        batch, lanes = self._batch, access.pointers.lanes[positions]
        assert reader.awaited_by
        message = (
            f"{batch.who(lanes[0]).capitalize()} writes {self._place(access, positions[0])} while "
            f"{_READERS[reader.awaited_by]} on line {reader.line} may still be reading it. {advice}"
        )
        batch.report("race", message, access.site.line, np.unique(lanes), buffer=access.region.name)

    def _warpgroups(self, lanes: Array) -> Array:
        """Each by its first lane."""
        firsts: Array = lanes - lanes % self._batch.stride % WARPGROUP
        return firsts

    def _signal(self, group: Group) -> None:
        if self._untold:
            has_told = np.zeros(self._batch.width, bool)
            has_told[self._warpgroups(group.lanes)] = True
            left = (each.only(~has_told[self._warpgroups(each.lanes)]) for each in self._untold)
            self._untold = [each for each in left if len(each.cells)]

    def _place(self, access: Access, position: int) -> str:
        return self._batch.machine.naming.element(access.region, access.offset_of(position))

    def _fence(self, group: Group) -> None:
        blocks = self._batch.count_by_block(group.lanes) > 0
        for lines in self._unfenced.values():
            lines.reshape(len(blocks), -1)[blocks] = 0

    def _commit(self, kind: Awaited, group: Group) -> None:
        self._commits[kind][group.lanes] += 1

    def _wait(self, kind: Awaited, newest_left: int, group: Group) -> None:
        horizon = np.zeros(self._batch.width, np.int32)
        horizon[group.lanes] = self._commits[kind][group.lanes] - newest_left
        readings, self._readings = self._readings, []
        for each in readings:
            is_done = (each.groups < horizon[each.lanes]) & (each.site.awaited_by == kind)
            np.subtract.at(self._readers[each.region], each.cells[is_done], 1)
            if kind == "wgmma" and is_done.any():
                self._untold = [*self._untold[-_MOST_UNTOLD:], each.only(is_done)]
            if not is_done.all():
                self._readings.append(each.only(~is_done))


def _cells(access: Access) -> Array:
    cells: Array = (spread(access.indices(1), len(access.pointers.lanes)) + access.start) // PIECE
    return cells
