"""Finds reads of global or shared memory that nothing has written."""

from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.access import Access
from workbench.emulator.memory import ARRIVING
from workbench.emulator.values import spread

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch


def check_written(batch: "Batch", access: Access) -> None:
    region, lanes = access.region, access.pointers.lanes
    if region.unwritten is None or region.is_known_whole(cheaply_for_lanes=len(lanes)):
        return
    size = min(access.site.width, 8)
    marks = region.unwritten.view(f"u{size}")[access.start // size :]
    found = marks.take(access.indices(size))
    if access.site.width > size:
        found = found | marks[1:].take(access.indices(size))
    if not np.count_nonzero(found):
        return
    positions = np.flatnonzero(spread(found, len(lanes)))
    place = batch.machine.naming.element(region, access.offset_of(positions[0]))
    if int(spread(found, len(lanes))[positions[0]]) & int.from_bytes(bytes([ARRIVING]) * size, "little"):
        problem = "while an asynchronous copy to it is still on its way. Wait for the copy first."
    elif region.space == "shared":
        problem = "which nothing has written. Shared memory does not start at zero: write all that is read."
    else:
        problem = "which nothing has written. Write it first, or pass an array of zeros instead of an empty one."
    message = f"{batch.who(lanes[positions[0]]).capitalize()} reads {place} {problem}".replace(" which", ", which")
    batch.report("uninitialized", message, access.site.line, lanes[positions], buffer=region.name)
