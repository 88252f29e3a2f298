"""What the emulator counted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace


@dataclass(frozen=True, kw_only=True)
class Counters:
    """Counts over `blocks_counted` blocks. A sample is not scaled up."""

    global_load_requests: int = 0
    global_load_sectors: int = 0
    global_load_ideal_sectors: int = 0
    global_store_requests: int = 0
    global_store_sectors: int = 0
    global_store_ideal_sectors: int = 0
    shared_load_requests: int = 0
    shared_load_wavefronts: int = 0
    """An upper bound, as for stores: the assembler may merge neighbouring accesses into wider ones."""
    shared_load_ideal_wavefronts: int = 0
    shared_store_requests: int = 0
    shared_store_wavefronts: int = 0
    shared_store_ideal_wavefronts: int = 0
    atomics: int = 0
    flops: int = 0
    warp_instructions: int = 0
    thread_instructions: int = 0
    blocks_counted: int
    blocks_launched: int
    by_line: Mapping[int, "Counters"] = field(repr=False)

    @property
    def active_lanes(self) -> float:
        """Per instruction, on average, out of 32."""
        return self.thread_instructions / self.warp_instructions if self.warp_instructions else 0.0

    @property
    def _off_the_lines(self) -> "Counters":
        """What belongs to no line of the user's source, such as a kernel that a header defines."""
        names = [each.name for each in fields(self) if not each.name.startswith(("blocks_", "by_"))]
        rest = {name: getattr(self, name) - sum(getattr(own, name) for own in self.by_line.values()) for name in names}
        return replace(self, by_line={}, **rest)
