"""Chooses the compiler that gives diagnostics, signatures and the emulator's PTX."""

import functools
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from workbench.compiler.base import FrontEnd
from workbench.compiler.environment import EMPTY_HEADERS
from workbench.core.card import Card
from workbench.system.folders import KERNELS, is_file

_NAMES = {"nvrtc": "NVRTC", "clang": "clang"}


def chosen_front_end() -> str:
    """The name of the one that WORKBENCH_COMPILER asks for. Otherwise NVRTC, but for macOS, which has none."""
    usual = "clang" if sys.platform == "darwin" else "nvrtc"
    if (wanted := os.environ.get("WORKBENCH_COMPILER", "").strip().lower() or usual) not in _NAMES:
        raise ValueError(f"WORKBENCH_COMPILER must be nvrtc or clang, not {wanted!r}.")
    return _NAMES[wanted]


@functools.cache
def front_end() -> FrontEnd:
    """Only the chosen one is imported, since the other may not be installed."""
    if chosen_front_end() == "clang":
        from workbench.compiler.clang.compiler import Clang

        return Clang()
    from workbench.compiler.nvrtc import Nvrtc

    return Nvrtc()


def nearest_architecture(card: Card) -> int:
    """The architecture nearest the card's that the compiler knows."""
    return min(front_end().architectures(), key=lambda each: abs(each - card.architecture))


def has_header(name: str, own_folders: Sequence[Path]) -> bool:
    return name in EMPTY_HEADERS or any(
        is_file(each / name) for each in (*own_folders, KERNELS, *map(Path, front_end().include_folders()))
    )
