"""The device attributes that programs ask for: each one's number, and what the emulator answers."""

from workbench.core.card import EMULATED as _CARD
from workbench.core.card import WARP

SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10
EMULATED_MEMORY_BYTES = 80 << 30

# Clocks, caches and buses are as read from an H100 80GB HBM3.
ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": (1, _CARD.threads_per_block),
    **{f"MAX_BLOCK_DIM_{axis}": (2 + at, _CARD.block[at]) for at, axis in enumerate("XYZ")},
    **{f"MAX_GRID_DIM_{axis}": (5 + at, _CARD.grid[at]) for at, axis in enumerate("XYZ")},
    "MAX_SHARED_MEMORY_PER_BLOCK": (8, SHARED_BYTES_WITHOUT_OPT_IN),
    "TOTAL_CONSTANT_MEMORY": (9, 64 << 10),
    "WARP_SIZE": (10, WARP),
    "MAX_PITCH": (11, 2**31 - 1),
    "MAX_REGISTERS_PER_BLOCK": (12, _CARD.registers_per_block),
    "CLOCK_RATE": (13, 1_980_000),
    "TEXTURE_ALIGNMENT": (14, 512),
    "GPU_OVERLAP": (15, 1),
    "MULTIPROCESSOR_COUNT": (16, _CARD.multiprocessors),
    "KERNEL_EXEC_TIMEOUT": (17, 0),
    "INTEGRATED": (18, 0),
    "CAN_MAP_HOST_MEMORY": (19, 1),
    "COMPUTE_MODE": (20, 0),
    "MAXIMUM_TEXTURE1D_WIDTH": (21, 131_072),
    "MAXIMUM_TEXTURE2D_WIDTH": (22, 131_072),
    "MAXIMUM_TEXTURE2D_HEIGHT": (23, 65_536),
    **{f"MAXIMUM_TEXTURE3D_{side}": (24 + at, 16_384) for at, side in enumerate(("WIDTH", "HEIGHT", "DEPTH"))},
    "CONCURRENT_KERNELS": (31, 1),
    "ECC_ENABLED": (32, 1),
    "MEMORY_CLOCK_RATE": (36, 2_619_000),
    "GLOBAL_MEMORY_BUS_WIDTH": (37, 5120),
    "L2_CACHE_SIZE": (38, 50 << 20),
    "MAX_THREADS_PER_MULTIPROCESSOR": (39, _CARD.threads_per_multiprocessor),
    "ASYNC_ENGINE_COUNT": (40, 3),
    "UNIFIED_ADDRESSING": (41, 1),
    "TEXTURE_PITCH_ALIGNMENT": (51, 32),
    "COMPUTE_CAPABILITY_MAJOR": (75, _CARD.capability[0]),
    "COMPUTE_CAPABILITY_MINOR": (76, _CARD.capability[1]),
    "STREAM_PRIORITIES_SUPPORTED": (78, 1),
    "GLOBAL_L1_CACHE_SUPPORTED": (79, 1),
    "LOCAL_L1_CACHE_SUPPORTED": (80, 1),
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": (81, _CARD.shared_bytes_per_multiprocessor),
    "MAX_REGISTERS_PER_MULTIPROCESSOR": (82, _CARD.registers_per_multiprocessor),
    "MANAGED_MEMORY": (83, 1),
    "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO": (87, 2),
    "CONCURRENT_MANAGED_ACCESS": (89, 1),
    "COOPERATIVE_LAUNCH": (95, 1),
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": (97, _CARD.shared_bytes_per_block),
    "HOST_REGISTER_SUPPORTED": (99, 1),
    "MAX_BLOCKS_PER_MULTIPROCESSOR": (106, _CARD.blocks_per_multiprocessor),
    "RESERVED_SHARED_MEMORY_PER_BLOCK": (111, 1024),
    "MEMORY_POOLS_SUPPORTED": (115, 1),
}
