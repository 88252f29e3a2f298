"""What a kernel takes of a multiprocessor, and so how many of its blocks fit on one."""

import re
from dataclasses import dataclass

from workbench.compiler.front_end import nearest_architecture
from workbench.compiler.kernel import compile_kernel, compile_source
from workbench.compiler.launch_checks import warps_with_registers
from workbench.core.card import WARP, Card
from workbench.core.job import Launch


@dataclass(frozen=True)
class Resources:
    card: Card
    warps_per_block: int
    registers: int | None
    """None where the compiler has no assembler. They are then taken to allow as many blocks as the rest do."""
    shared_bytes: int
    local_bytes: int
    spilled_bytes: int

    @property
    def blocks_allowed(self) -> dict[str, int]:
        """The blocks that fit on one multiprocessor, by each resource alone."""
        card = self.card
        # From compute capability 8.0 the driver keeps a kibibyte of each block's shared memory.
        reserved, granule = (1024, 128) if card.capability >= (8, 0) else (0, 256)
        shared = self.shared_bytes + reserved + -self.shared_bytes % granule
        allowed = {
            "threads": card.threads_per_multiprocessor // WARP // self.warps_per_block,
            "blocks": card.blocks_per_multiprocessor,
            "registers": warps_with_registers(self.registers or 1, card.registers_per_multiprocessor)
            // self.warps_per_block,
            "shared memory": card.shared_bytes_per_multiprocessor // max(shared, granule),
        }
        return {name: blocks for name, blocks in allowed.items() if self.registers or name != "registers"}

    @property
    def occupancy(self) -> float:
        return min(self.blocks_allowed.values()) * self.warps_per_block * WARP / self.card.threads_per_multiprocessor


def target_for(card: Card) -> str:
    return f"sm_{nearest_architecture(card)}"


def resources_of(launch: Launch, card: Card) -> Resources:
    kernel = compile_kernel(launch.program, launch.kernel, target_for(card))
    log = compile_source(launch.program, target_for(card), kernel.name).log
    frame = re.search(
        rf"properties for {re.escape(kernel.entry)}\n.*?(\d+) bytes stack frame(?:, (\d+) bytes spill st)?", log
    )
    local, spilled = map(int, frame.groups("0")) if frame else (0, 0)
    warps, shared = -(-launch.threads_per_block // WARP), kernel.static_shared_bytes + launch.shared
    return Resources(card, warps, kernel.registers, shared, local, spilled)
