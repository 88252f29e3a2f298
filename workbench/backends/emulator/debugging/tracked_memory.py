"""The graph's nodes for what memory holds."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from workbench.backends.emulator.debugging.graph import NONE, Graph
from workbench.backends.emulator.debugging.shadows import UNTOUCHED, Shadow, cells_of, natural_granule
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.core.job import Array, Buffer

Inputs = Mapping[Region, tuple[Buffer, int]]
"""The regions that start with contents, each with the number that its first element has among all inputs'."""


class TrackedMemory:
    """Nodes come as [piece, lane], with a piece for each `granule` bytes that a lane moves."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self.shadows = graph, dict[Region, Shadow]()
        self.inputs: Inputs = {}

    def start_batch(self, readers: Array) -> None:
        """`readers` numbers each lane for the leaves. Lanes with a negative number are not followed."""
        self._readers = readers
        self.shadows = {region: each for region, each in self.shadows.items() if region.space == "global"}

    def loaded(self, lanes: Array, accesses: Sequence[Access], finest: int) -> tuple[Array, int]:
        """What an instruction's accesses read, each lane's one after another, and the size of the pieces."""
        granule = min(finest, *(min(self._granule(each.region), each.site.width) for each in accesses))
        if len(accesses) == 1 and len(accesses[0].pointers.lanes) == len(lanes):
            return self._read(accesses[0], granule), granule
        places = list(_places(lanes, accesses, granule))
        nodes = np.zeros((max(rows.max() for rows, _ in places) + 1, len(lanes)), np.int32)
        for access, place in zip(accesses, places, strict=True):
            nodes[place] = self._read(access, granule)
        return nodes, granule

    def store(self, lanes: Array, accesses: Sequence[Access], nodes: Array, granule: int) -> None:
        """The reverse of `loaded`."""
        for access, place in zip(accesses, _places(lanes, accesses, granule), strict=True):
            self.put(access, nodes[place], granule)

    def read_by_engine(self, accesses: Sequence[Access], finest: int) -> tuple[Array, int]:
        """Like `loaded`, for one read by the copy engine or the tensor cores, with a column for each of its parts."""
        granule = min(finest, *(min(self._granule(each.region), each.site.width) for each in accesses))
        nodes = np.zeros((accesses[0].site.width // granule, sum(len(e.pointers.lanes) for e in accesses)), np.int32)
        for each in accesses:
            nodes[:, slice(None) if each.selection is None else each.selection] = self._read(each, granule)
        return nodes, granule

    def put(self, access: Access, nodes: Array, granule: int) -> None:
        shadow = self._shadow(access.region)
        cells = shadow.cells(access, granule)
        shadow.numbers[cells] = nodes.repeat(granule // shadow.granule, axis=0)

    def update(self, access: Access, operands: Array, found: Array, replaces: bool) -> Array:
        """An atomic, whose lanes take turns in order. Gives the nodes of what they found."""
        shadow = self._shadow(access.region)
        cells = shadow.cells(access)
        # The zero that a sum starts from is no input of it.
        held: Array = self._graph.folded(self._read(access, shadow.granule, found != 0))[0]
        order = np.argsort(cells[0], kind="stable")
        is_first, before, after = np.append(True, np.diff(cells[0][order]) != 0), held[order], operands[order]
        if before.any() or after.any():
            before = np.where(is_first, before, self._graph.size - 1 + np.arange(len(order)))
            after = self._graph.add(after, NONE if replaces else before)
        shadow.numbers[cells[:, order]] = after
        held[order] = before
        return held

    def _granule(self, region: Region) -> int:
        return self.shadows[region].granule if region in self.shadows else natural_granule(region)

    def _shadow(self, region: Region) -> Shadow:
        return self.shadows.get(region) or self.shadows.setdefault(region, Shadow(region, np.int32))

    def _read(self, access: Access, granule: int, counts: Array | bool = True) -> Array:
        region, shadow = access.region, self.shadows.get(access.region)
        cells = cells_of(access, granule)
        nodes = shadow.numbers[cells * granule // shadow.granule] if shadow else np.full(cells.shape, UNTOUCHED, "i4")
        is_new = nodes == UNTOUCHED
        nodes[is_new] = NONE
        if region in self.inputs:
            (buffer, first), readers = self.inputs[region], self._readers[access.pointers.lanes]
            is_new &= (cells * granule < buffer.data_bytes) & ((readers >= 0) & counts)
            elements = first + cells[is_new] * granule // buffer.dtype.itemsize
            nodes[is_new] = self._graph.leaves(elements, np.broadcast_to(readers, cells.shape)[is_new])
        return nodes


def _places(lanes: Array, accesses: Sequence[Access], granule: int) -> Iterator[tuple[Array, Array]]:
    """Where each access's pieces lie among all those of the instruction."""
    moved = np.zeros(len(lanes), np.int64)
    for access in accesses:
        columns, pieces = np.searchsorted(lanes, access.pointers.lanes), access.site.width // granule
        yield moved[columns] + np.arange(pieces)[:, None], columns
        moved[columns] += pieces
