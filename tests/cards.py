"""Cards that learners have, by the limits in NVIDIA's programming guide and data sheets."""

from dataclasses import replace

from workbench.core.card import H100, Card


def _card(name, capability, multiprocessors, gibibytes, shared_kib, threads, blocks, has_watchdog=False):
    reserved_kib = 1 if capability >= (8, 0) else 0
    return Card(
        name,
        capability,
        shared_bytes_per_block=1024 * (48 if capability < (7, 0) else shared_kib - reserved_kib),
        multiprocessors=multiprocessors,
        threads_per_multiprocessor=threads,
        blocks_per_multiprocessor=blocks,
        shared_bytes_per_multiprocessor=1024 * shared_kib,
        memory_bytes=gibibytes << 30,
        has_watchdog=has_watchdog,
    )


CARDS = {
    "P100": _card("Tesla P100-PCIE-16GB", (6, 0), 56, 16, 64, 2048, 32),
    "T4": _card("Tesla T4", (7, 5), 40, 15, 64, 1024, 16),
    "A100": _card("NVIDIA A100-SXM4-40GB", (8, 0), 108, 40, 164, 2048, 32),
    "RTX3060": _card("NVIDIA GeForce RTX 3060 Laptop GPU", (8, 6), 30, 6, 100, 1536, 16, has_watchdog=True),
    "RTX4090": _card("NVIDIA GeForce RTX 4090", (8, 9), 128, 24, 100, 1536, 24, has_watchdog=True),
    "RTX5090": _card("NVIDIA GeForce RTX 5090", (12, 0), 170, 32, 100, 1536, 24, has_watchdog=True),
    "H100": replace(H100, name="NVIDIA H100 80GB HBM3", memory_bytes=80 << 30),
}
LEARNERS_CARDS = [name for name in CARDS if name != "H100"]
