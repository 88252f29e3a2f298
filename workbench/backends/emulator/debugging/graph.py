"""Every value that came from an input, as a node that names the one or two values it was made of."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from workbench.core.job import Array
from workbench.system.limits import limits

NONE = 0
"""Stands for every value that no input reached."""


class Full(Exception):
    """There are more values than the limit allows."""


class Graph:
    """A node's parents come before it. A leaf has an element, as a negative number, and a reader in their place."""

    def __init__(self) -> None:
        # Zeros take no memory until they are written.
        self._left, self._right = np.zeros((2, limits.followed_values), np.int32)
        self.size, self.maker = 1, 0
        """`maker` numbers the instruction that the next nodes are charged to."""
        self._starts, self._makers = array("i"), array("i")

    def add(self, left: Array, right: Array | int) -> Array:
        start, self.size = self.size, self.size + len(left)
        if self.size > len(self._left):
            raise Full
        self._left[start : self.size], self._right[start : self.size] = left, right
        self._starts.append(start)
        self._makers.append(self.maker)
        return np.arange(start, self.size, dtype=np.int32)

    def leaves(self, elements: Array, readers: Array) -> Array:
        return self.add(-1 - elements, readers)

    def join(self, values: Sequence[Array]) -> Array:
        """Nodes for values made of these, which are arrays of one shape or that broadcast to one."""
        first, *others = values
        for other in others or [first]:
            if first.shape != other.shape:
                first, other = np.broadcast_arrays(first, other)
            needed = (first | other) != NONE
            left, right, first = first[needed], other[needed], np.zeros(first.shape, np.int32)
            if len(left):
                first[needed] = self.add(left, right * (left != right))
        return first

    def folded(self, values: Array) -> Array:
        """Join along the first axis, whose length is a power of two, leaving it one long."""
        while len(values) > 1:
            even, odd = values[::2], values[1::2]
            values = even if np.array_equal(even, odd) else self.join([even, odd])
        return values

    def loaded(self, elements: int) -> Array:
        """For each element, whether it has a leaf."""
        marks, left = np.zeros(elements, bool), self._left[: self.size]
        marks[-1 - left[left < 0]] = True
        return marks

    def ancestry(self, roots: Iterable[int]) -> tuple[set[int], Array, Array, Array, Array]:
        """The instructions behind some nodes; and for each leaf its element, reader, maker and count of ways there."""
        left, right = self._left.data, self._right.data
        marks, ways = bytearray(self.size), array("f", bytes(4 * self.size))
        for root in roots:
            marks[root], ways[root] = 1, 1
        node = self.size
        while (node := marks.rfind(1, 1, node)) > 0:
            if (parent := left[node]) >= 0:
                other, count = right[node], ways[node]
                marks[parent] = marks[other] = 1
                ways[parent] += count
                ways[other] += count
        nodes = np.flatnonzero(np.frombuffer(marks, bool)[1:]) + 1
        makers = np.array(self._makers, np.int32)[np.searchsorted(self._starts, nodes, "right") - 1]
        is_leaf = self._left[nodes] < 0
        leaves = nodes[is_leaf]
        counts = np.frombuffer(ways, np.float32)[leaves]
        return set(np.unique(makers).tolist()), -1 - self._left[leaves], self._right[leaves], makers[is_leaf], counts
