"""Finds reads of memory that nothing has written."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.access import Access
from workbench.emulator.flow import Routine
from workbench.emulator.inspection.targets import Use, uses_of_load
from workbench.emulator.memory import ARRIVING
from workbench.emulator.site import Site
from workbench.emulator.values import spread
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch


class Unwritten:
    def __init__(self, routines: Iterable[Routine]) -> None:
        self._routines = list(routines)
        self._uses: dict[Site, Array] = {}

    def check(self, batch: "Batch", access: Access) -> None:
        region, lanes, width = access.region, access.pointers.lanes, access.site.width
        if region.unwritten is None or region.is_known_whole(cheaply_for_lanes=len(lanes)):
            return
        size = min(width, 8)
        marks = region.unwritten.view(f"u{size}")[access.start // size :]
        words = [marks[position:].take(access.indices(size)) for position in range(width // size)]
        if not any(map(np.count_nonzero, words)):
            return
        found = np.stack([spread(word, len(lanes)) for word in words], axis=1).view(np.uint8)
        found = self._that_matter(batch, access, found)
        if not len(positions := np.flatnonzero(found.any(axis=1))):
            return
        first = found[positions[0]]
        place = batch.machine.naming.element(region, access.offset_of(positions[0]) + int(np.argmax(first > 0)))
        if ARRIVING in first:
            problem = " while an asynchronous copy to it is still on its way. Wait for the copy first."
        elif region.space == "shared":
            problem = ", which nothing has written. Shared memory does not start at zero: write all that is read."
        elif region.space == "local":
            problem = ", which nothing has written. A local array does not start at zero: declare it with = {0}."
        elif not region.itemsize:
            problem = ", which nothing has written. Memory from malloc does not start at zero: write it first."
        else:
            problem = ", which nothing has written. Write it first, or pass an array of zeros instead of an empty one."
        message = f"{batch.who(lanes[positions[0]]).capitalize()} reads {place}{problem}"
        batch.report("uninitialized", message, access.site.line, lanes[positions], buffer=region.name)

    def _that_matter(self, batch: "Batch", access: Access, marks: Array) -> Array:
        """A wide load also fetches members that nobody uses, and the copy of a struct takes its padding along."""
        if (site := access.site) not in self._uses:
            self._uses[site] = np.array(uses_of_load(self._routines, site))
        uses = self._uses[site]
        elements = marks.reshape(len(marks), len(uses), -1)
        # A local array that is only partly filled is often copied whole.
        copies_matter = (uses == Use.COPIED) & (access.region.space != "local")
        if copies_matter.any() and len(uses) == site.width:
            # Single bytes copied out of larger elements are a struct's padding.
            layout = batch.machine.naming.layout(access.region)
            copies_matter &= layout is None or layout.itemsize == 1
        matters = (uses == Use.COMPUTED) | copies_matter & elements.all(axis=2)
        kept: Array = (elements * matters[:, :, None]).reshape(marks.shape)
        return kept


def report_unset(batch: "Batch", access: Access, line: int) -> None:
    lanes, place = access.pointers.lanes, batch.machine.naming.element(access.region, access.offset_of(0))
    message = (
        f"{batch.who(lanes[0]).capitalize()} computes with a variable that was never given a value, and the result "
        f"reaches {place}. Local variables do not start at zero: give it a first value, as in float sum = 0."
    )
    batch.report("uninitialized", message, line, lanes)
