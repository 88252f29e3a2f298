"""What the emulator found out about one element: who wrote it, and what reached it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workbench.core.finding import Finding
from workbench.core.job import Array

Verb = Literal["reads", "stages", "shuffles", "computes", "writes"]
# Blocks and threads are flat, and `at` is an index into `Provenance.instructions`.
WRITE = np.dtype([("at", "i4"), ("block", "i8"), ("thread", "i2")])
READ = np.dtype([("at", "i4"), ("block", "i8"), ("thread", "i2"), ("index", "i8"), ("times", "f4")])


@dataclass(frozen=True)
class SourceOfInstruction:
    """An instruction that a value passed through."""

    launch: int
    line: int | None
    verb: Verb
    memory: str = ""
    """The buffer or the variable that it touches."""
    is_atomic: bool = False


@dataclass(frozen=True)
class Provenance:
    instructions: list[SourceOfInstruction]
    writes: Array
    """In order. If there are none, the write of the nearest element instead."""
    values: Array
    """The element after each write."""
    write_count: int
    """More than `writes` holds, where those in the middle were dropped."""
    nearest: int | None = None
    """The element that `writes` are of, where it is not the one that was asked about."""
    reads: dict[str, Array] = field(default_factory=dict)
    """By buffer, each element once and in order."""
    loaded: dict[str, Array] = field(default_factory=dict)
    """By buffer, all the elements that were loaded by the threads that it depends on."""
    is_steered: bool = False
    """Data decided whether or where something was stored, so an input may matter without reaching the element."""
    is_oblivious: bool = False
    """No data decided any address or branch, so what matters to it does not depend on the inputs' values."""
    cut_short: str = ""
    """Why `reads` are unknown."""
    fault: Finding | None = None
    """What ended the replay early."""
