"""What a card allows."""

from dataclasses import dataclass, replace

from workbench.core.job import Dim3

WARP, WARPGROUP = 32, 128
SECTOR_BYTES, BANK_BYTES, BANKS = 32, 4, 32
HOPPER = (9, 0)
WATCHDOG_SECONDS = 2.0


@dataclass(frozen=True)
class Card:
    name: str
    capability: tuple[int, int]
    shared_bytes_per_block: int
    """With the opt-in that the workbench makes for any launch that needs it."""
    threads_per_block: int = 1024
    block: Dim3 = (1024, 1024, 64)
    grid: Dim3 = (2**31 - 1, 65535, 65535)
    registers_per_block: int = 65536
    multiprocessors: int = 132
    threads_per_multiprocessor: int = 2048
    blocks_per_multiprocessor: int = 32
    registers_per_multiprocessor: int = 65536
    shared_bytes_per_multiprocessor: int = 228 * 1024
    memory_bytes: int = 0
    """Zero where it is not a real card."""
    has_watchdog: bool = False
    """It drives a display, so a kernel is stopped after about WATCHDOG_SECONDS."""

    @property
    def architecture(self) -> int:
        return self.capability[0] * 10 + self.capability[1]


H100 = Card("an H100", capability=HOPPER, shared_bytes_per_block=227 * 1024)
# An H100's limits, and the instructions of compute capability 8.0. Hopper's are kept for the code that asks for them.
EMULATED = replace(H100, name="the emulator", capability=(8, 0))
EMULATED_TARGET = "80+"
"""The emulator's architecture, as a compiler is told it: 80, or 90 for a source that needs that."""


def capability_for(card: Card, wanted: tuple[int, ...] | None) -> tuple[int, int]:
    """The card's capability, for code that wants this one."""
    return HOPPER if card == EMULATED and wanted and tuple(wanted) > card.capability else card.capability
