"""Device malloc and free. Each allocation is a region of its own, so it is checked as a buffer is."""

import numpy as np

from workbench.emulator.group import Group
from workbench.emulator.values import joined_words
from workbench.model.finding import Rejected
from workbench.model.job import Array


def malloc(group: Group, words: list[Array], line: int | None) -> list[Array]:
    name = f"the allocation on line {line}" if line else "an allocation"
    sizes = joined_words(words[0], words[1], len(group.lanes))
    addresses = np.array([group.batch.memory.allocate(name, size) for size in sizes], np.uint64)
    return [addresses.astype(np.uint32), (addresses >> 32).astype(np.uint32)]


def free(group: Group, words: list[Array], line: int | None) -> list[Array]:
    batch = group.batch
    for lane, address in zip(group.lanes, joined_words(words[0], words[1], len(group.lanes)), strict=True):
        if address and not batch.memory.free(address):
            message = (
                f"{batch.who(lane).capitalize()} frees address {address:#x}, which malloc did not give or which is "
                "free already. Let one thread free each allocation, once."
            )
            raise Rejected(batch.finding("out-of-bounds", message, line, lane))
    return []
