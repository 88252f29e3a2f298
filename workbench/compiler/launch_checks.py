"""Refuses the launches that a card would refuse, naming the limit where the driver says "invalid argument"."""

from collections.abc import Iterator

from workbench.compiler.kernel import Kernel
from workbench.core.card import WARP, Card
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Launch

# Registers are handed to each warp 256 at a time, from the four quarters of a multiprocessor's file.
_REGISTER_GRANULE = 256
_QUARTERS = 4


def check_limits(launch: Launch, kernel: Kernel, card: Card) -> None:
    if problem := next(_problems(launch, kernel, card), None):
        raise Rejected(Finding("launch", problem))


def warps_with_registers(per_thread: int, available: int) -> int:
    per_warp = -(-per_thread * WARP // _REGISTER_GRANULE) * _REGISTER_GRANULE
    return available // _QUARTERS // per_warp * _QUARTERS


def _problems(launch: Launch, kernel: Kernel, card: Card) -> Iterator[str]:
    for what, sizes, limits in (("grid", launch.grid, card.grid), ("block", launch.block, card.block)):
        for axis, size, limit in zip("xyz", sizes, limits, strict=True):
            if not 1 <= size <= limit:
                yield f"The {what}'s {axis} size is {size:,}; it must be from 1 to {limit}."
    threads = launch.threads_per_block
    if threads > card.threads_per_block:
        yield (
            f"A block of {' × '.join(map(str, launch.block))} has {threads:,} threads; the limit is "
            f"{card.threads_per_block}. Use a smaller block and let each thread loop."
        )
    if kernel.launch_bound and threads > kernel.launch_bound:
        yield f"A block has {threads} threads; the kernel's __launch_bounds__ allows {kernel.launch_bound}."
    shared = kernel.static_shared_bytes + launch.shared
    if shared > card.shared_bytes_per_block:
        yield (
            f"A block needs {shared:,} bytes of shared memory; the limit is "
            f"{card.shared_bytes_per_block:,}. Use smaller tiles."
        )
    if kernel.registers:
        most = warps_with_registers(kernel.registers, card.registers_per_block) * WARP
        if threads > most:
            yield (
                f"The kernel needs {kernel.registers} registers a thread and a block may have "
                f"{card.registers_per_block:,}, enough for {most} threads, not {threads}. "
                f"Use a smaller block, or __launch_bounds__({threads})."
            )
