from pathlib import Path

import pytest

import workbench as wb


@pytest.fixture
def launch():
    """Faulty kernels stay on the emulator, since some would hang a card."""

    def launching(source, *changes, device="cpu", **settings):
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        header = '#include "hopper.cuh"'
        return wb.launch(
            header + source,
            include_dirs=[Path(__file__).parents[3] / "agreement/hopper/kernels"],
            device=device,
            **settings,
        )

    return launching
