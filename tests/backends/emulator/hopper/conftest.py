from pathlib import Path

import pytest

import workbench as wb
from workbench.core.card import HOPPER
from workbench.runner.pool import card_of


@pytest.fixture
def hopper(device):
    """The emulator, and the GPU if it is a Hopper."""
    if device == "gpu" and card_of("gpu").capability != HOPPER:
        pytest.skip("needs an H100 or H200")
    return device


@pytest.fixture
def launch():
    """Faulty kernels stay on the emulator, since some would hang a card."""

    def launching(source, *changes, device="cpu", **settings):
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        header = '#include "hopper.cuh"'
        return wb.launch(header + source, include_dirs=[Path(__file__).parent], device=device, **settings)

    return launching
