"""What Hopper's copy engine and tensor cores read and write on a thread's behalf: many pieces for one lane."""

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import Awaited, Site, Verb
from workbench.backends.emulator.ptx.syntax import Address
from workbench.core.job import Array

PIECE = 16
"""The bytes in which both move data."""


def engine_site(verb: Verb, space: str, line: int | None, awaited_by: Awaited, width: int = PIECE) -> Site:
    return Site(verb, space, Address(None, 0), width, line, awaited_by=awaited_by)


def reach(group: Group, site: Site, lanes: Array, addresses: Array) -> list[Access]:
    """Check the pieces at these addresses, each of which one of `lanes` asked for."""
    return addressing.resolve(Group(group.batch, group.frame, lanes), site, addresses)


def read(group: Group, site: Site, lanes: Array, addresses: Array) -> Array:
    """Bytes, by [piece, byte]."""
    size = min(site.width, 8)
    words = addressing.load(Group(group.batch, group.frame, lanes), site, size, addresses)
    return np.stack([np.broadcast_to(each, len(lanes)) for each in words], axis=1).view(np.uint8)


def write(group: Group, site: Site, lanes: Array, addresses: Array, pieces: Array) -> None:
    words = np.ascontiguousarray(pieces).view(f"u{min(site.width, 8)}")
    addressing.store(Group(group.batch, group.frame, lanes), site, list(words.T), addresses)


def swizzled(addresses: Array, span: Array | int) -> Array:
    """Where pieces lie in a tile whose rows of `span` bytes are permuted, so that a column covers all the banks."""
    moved: Array = addresses ^ (addresses >> 7 & span // PIECE - 1) * PIECE
    return moved
