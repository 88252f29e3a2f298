"""How fast a card is: the constants of the time model."""

from dataclasses import dataclass

from workbench.core.card import Card


@dataclass(frozen=True, kw_only=True)
class Rates:
    cycles_per_us: float
    launch_us: float
    """Of an empty kernel, as it is timed."""
    next_launch_us: float
    first_access_us: float
    """What a kernel pays once for touching memory at all: cold address tables, and its last store's way out."""
    fetch_us: float
    """For each instruction of its code."""
    blocks_per_us: float
    """How fast the whole card starts blocks."""
    block_cycles: float
    """From a block's end to the start of the one that takes its place,"""
    warp_cycles: float
    """and more for each of its warps."""

    # Cycles that one multiprocessor spends on a warp's instruction,
    issue_cycles: float
    float_cycles: float
    integer_cycles: float
    double_cycles: float
    special_cycles: float
    tensor_cycles: float
    """For 2,048 multiply-adds in half precision."""
    # on a pass through the banks for shared memory and for L1, on each line that a request looks up there,
    wavefront_cycles: float
    l1_cycles: float
    tag_cycles: float
    # on each pass of a shared atomic, native or by compare-and-swap, and on a sector to or from L2.
    shared_atomic_cycles: float
    shared_swap_cycles: float
    port_cycles: float

    # Cycles until a result can be used.
    float_latency: float
    double_latency: float
    special_latency: float
    shared_latency: float
    l1_latency: float
    l2_latency: float
    dram_latency: float
    barrier_latency: float
    crowding: float
    """The share by which a load's latency has grown when DRAM is half busy."""

    # For the whole card, in a microsecond.
    l2_read_sectors: float
    l2_read_requests: float
    l2_write_sectors: float
    l2_write_requests: float
    atomic_sectors: float
    line_atomics: float
    """The atomic updates of a sector that one line of L2 can take."""
    dram_bytes: float
    scattered_dram_bytes: float

    l1_bytes: float
    """With the shared memory that is carved from it."""
    l2_bytes: float
    dirty_bytes: float
    """What a kernel must first write back from L2, as its predecessor, or the flush before a timing, leaves it."""


@dataclass(frozen=True)
class Profile:
    card: Card
    rates: Rates
    is_measured: bool
    """If not, it comes from a data sheet, and has never been checked."""
