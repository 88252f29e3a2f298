"""How a job is to be run."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """How a job is to be run. A card heeds none of it, since only its worker's owner can stop a kernel."""

    seconds: float
    inspection: float = 0
    """A launch of up to this many thread instructions is inspected whole, a larger one by a sample. Zero is none."""
    needs_results: bool = True
    """If not, as beside a GPU run, blocks that are not inspected are left out."""
    hunts_fault: bool = False
    """The launches share the time, and each runs its edge blocks first, to find where a GPU run went wrong."""
    effort: float = math.inf
    """Where to give up, in the units of `Machine.effort`, which unlike seconds are the same on every machine."""
    counts: bool = True
    """Whether an inspection keeps counters and a trace. Every check runs either way."""
    repeats: bool = False
    """The same launches will come again and again, as in training."""
    foresees: bool = False
    """Whether to give up as soon as it is plain that the time will run out."""
