"""Finds reads of memory that nothing has written."""

from collections.abc import Iterable

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import ARRIVING, ARRIVING_IN_BULK
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.observers.bit_fields import BitFields
from workbench.backends.emulator.observers.dataflow import Use, uses_of_load
from workbench.backends.emulator.observers.speculation import Checker
from workbench.backends.emulator.ptx.syntax import Name
from workbench.backends.emulator.ptx.values import spread
from workbench.core.job import Array


class UnwrittenReads(Checker):
    def __init__(self, routines: Iterable[Routine], sees_all_global_writes: bool) -> None:
        self._routines, self._checks_global = list(routines), sees_all_global_writes
        self._uses: dict[Site, Array] = {}
        self._needed: dict[Site, Array] = {}
        self._bit_fields: BitFields | None = None
        ops = ((each.reads, op) for each in self._routines for block in each.blocks for op in block.decoded)
        self._only_write = {op.store for read, op in ops if ".exch" in op.instruction.spelling and not op.writes & read}
        """Exchanges whose old value is dropped."""

    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        for region in (batch.memory.stack, *batch.memory.shared):
            region.track_writes(region.space == "shared" or region.size > 0)

    def copy_started(self, access: Access) -> None:
        access.mark(ARRIVING)

    def bulk_copy_started(self, access: Access, origins: Array) -> None:
        if access.region.space == "shared":
            access.mark(ARRIVING_IN_BULK)

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        if access.region.space == "local" and access.site.verb == "reads":
            self._check_read(access)

    def check(self, access: Access, values: list[Array] | None = None) -> None:
        is_read = access.site.verb != "writes" and access.site not in self._only_write
        if is_read and (access.region.space == "shared" or self._checks_global):
            self._check_read(access)

    def _check_read(self, access: Access) -> None:
        batch, region, lanes, width = self._batch, access.region, access.pointers.lanes, access.site.width
        if region.unwritten is None or region.is_known_whole(cheaply_for_lanes=len(lanes)):
            return
        size = min(width, 8)
        marks = region.unwritten.view(f"u{size}")[access.start // size :]
        words = [marks[position:].take(access.indices(size)) for position in range(width // size)]
        if not any(map(np.count_nonzero, words)):
            return
        found = np.stack([spread(word, len(lanes)) for word in words], axis=1).view(np.uint8)
        if access.site.awaited_by not in ("bulk_group", "mbarrier"):
            found = found if access.site.awaited_by else self._that_matter(batch, access, found)
        else:  # what is only copied may have padding
            found = found * found.all(axis=1, keepdims=True)
        if not len(positions := np.flatnonzero(found.any(axis=1))):
            return
        first = found[positions[0]]
        place = batch.machine.naming.element(region, access.offset_of(positions[0]) + int(np.argmax(first > 0)))
        if ARRIVING in first:
            problem = " while an asynchronous copy to it is still on its way. Wait for the copy first."
        elif ARRIVING_IN_BULK in first:
            problem = (
                " while a bulk copy to it is still on its way. Wait on the copy's mbarrier first, with the parity of "
                "the phase that the copy ends, and with its bytes given to expect_tx."
            )
        elif region.space == "shared":
            problem = ", which nothing has written. Shared memory does not start at zero: write all that is read."
        elif region.space == "local":
            problem = ", which nothing has written. A local array does not start at zero: declare it with = {0}."
        elif region.key:
            problem = ", which nothing has written. Device memory does not start at zero: copy to it, or set it."
        elif not region.itemsize:
            problem = ", which nothing has written. Memory from malloc does not start at zero: write it first."
        else:
            problem = ", which nothing has written. Write it first, or pass an array of zeros instead of an empty one."
        message = f"{batch.who(lanes[positions[0]]).capitalize()} reads {place}{problem}"
        batch.report("uninitialized", message, access.site.line, lanes[positions], buffer=region.name)

    def _that_matter(self, batch: Batch, access: Access, marks: Array) -> Array:
        """Clear the marks of a wide load's unused members, and of a copied struct's padding."""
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
        kept: Array = (elements * matters[:, :, None]).reshape(marks.shape) * self._needed_bytes(site)
        return kept

    def _needed_bytes(self, site: Site) -> Array:
        if site not in self._needed:
            self._bit_fields = self._bit_fields or BitFields(self._batch.machine.launch.program)
            self._needed[site] = np.ones(site.width, bool)
            for block in (block for routine in self._routines for block in routine.blocks):
                for position, op in ((at, op) for at, op in enumerate(block.decoded) if op.site is site):
                    names = [each.text for each in op.elements(0) if isinstance(each, Name)]
                    bits = [self._bit_fields.needed_bits(op, name, block, position) for name in names]
                    size = site.width // len(names)
                    self._needed[site] = np.array([each >> 8 * at & 0xFF > 0 for each in bits for at in range(size)])
        return self._needed[site]
