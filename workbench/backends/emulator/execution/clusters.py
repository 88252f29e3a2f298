"""Clusters: neighbouring blocks that run together and reach each other's shared memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution.sampling import batches, sample_of
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Dim3

MOST_BLOCKS = 8


@dataclass(frozen=True)
class Clusters:
    """A batch holds whole clusters, each with its blocks in the order of their ranks. Most kernels' are one block."""

    shape: Dim3
    blocks: Dim3
    """The launch's grid."""

    def __post_init__(self) -> None:
        shape = " × ".join(map(str, self.shape))
        if self.size > MOST_BLOCKS:
            raise Rejected(
                Finding("launch", f"A cluster of {shape} has {self.size} blocks; the limit is {MOST_BLOCKS}.")
            )
        for axis, blocks, size in zip("xyz", self.blocks, self.shape, strict=True):
            if blocks % size:
                message = (
                    f"The grid has {blocks:,} block{'s' * (blocks > 1)} along {axis}, which clusters of {shape} do not "
                    f"divide. Round it up to {blocks + -blocks % size:,}, and guard the blocks that have no work."
                )
                raise Rejected(Finding("launch", message))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def grid(self) -> Dim3:
        x, y, z = (blocks // size for blocks, size in zip(self.blocks, self.shape, strict=True))
        return x, y, z

    def holding(self, blocks: Array) -> Array:
        """The number of each block's cluster."""
        places = np.unravel_index(blocks, self.blocks, order="F")
        found = tuple(each // size for each, size in zip(places, self.shape, strict=True))
        return np.asarray(np.ravel_multi_index(found, self.grid, order="F"))

    def members(self, clusters: Array) -> Array:
        if self.size == 1:
            return clusters
        corners = np.unravel_index(clusters, self.grid, order="F")
        ranks = np.unravel_index(np.arange(self.size), self.shape, order="F")
        places = tuple(c[:, None] * size + r for c, size, r in zip(corners, self.shape, ranks, strict=True))
        return np.asarray(np.ravel_multi_index(places, self.blocks, order="F")).reshape(-1)

    def completed(self, blocks: Array) -> Array:
        """The blocks, with the others of their clusters."""
        return blocks if self.size == 1 else self.members(np.unique(self.holding(blocks)))

    def sample(self, about_blocks: int) -> Array:
        return self.members(sample_of(self.grid, about_blocks // self.size))

    def first(self, about_blocks: int) -> Array:
        return self.members(np.arange(min(max(1, about_blocks // self.size), math.prod(self.grid))))

    def split(self, blocks: Array, most_blocks: int) -> list[Array]:
        """Whole clusters, as batches."""
        by_cluster = blocks.reshape(-1, self.size)
        parts = -(-len(by_cluster) // max(1, most_blocks // self.size))
        return [each.reshape(-1) for each in np.array_split(by_cluster, parts)]

    def batches(self, most_blocks: int, without: Array) -> Iterator[Array]:
        """All the launch's blocks but some."""
        left_out = without if self.size == 1 else self.holding(without)
        return map(self.members, batches(math.prod(self.grid), max(1, most_blocks // self.size), left_out))

    def special_register(self, name: str, blocks: Array) -> Array | int | None:
        """For each of a batch's blocks, or None if it is not one of the clusters' registers."""
        ranks, (stem, _, axis) = np.arange(len(blocks)) % self.size, name.partition(".")
        if not axis:
            scalars: dict[str, Array | int] = {
                "%cluster_ctarank": ranks,
                "%cluster_nctarank": self.size,
                "%is_explicit_cluster": int(self.size > 1),
            }
            return scalars.get(stem)
        vectors = {
            "%clusterid": np.unravel_index(self.holding(blocks), self.grid, order="F"),
            "%nclusterid": self.grid,
            "%cluster_ctaid": np.unravel_index(ranks, self.shape, order="F"),
            "%cluster_nctaid": self.shape,
        }
        return np.asarray(vectors[stem]["xyz".index(axis)]) if stem in vectors else None
