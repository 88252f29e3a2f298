"""Boxes of a tensor, in a whole program that makes its tensor maps."""

from pathlib import Path

import pytest
from support import assert_found, line_of

import workbench as wb

pytestmark = pytest.mark.slow

PROGRAM = Path(__file__).with_name("tiles.cu")
LOAD, ENCODE = (line_of(PROGRAM.read_text(), each) for each in ("tensor.2d.shared", "if (cuTensorMapEncodeTiled"))


def executed(device="cpu", **changes):
    return wb.execute(PROGRAM, defines={"PITCH": 72, "SWIZZLE": 0, "SHIFT": 0} | changes, device=device, quiet=True)


@pytest.mark.parametrize(
    ("swizzle", "second_row"), [(0, "164 165 166 167 168 169 0 0 0"), (3, "168 169 0 0 164 165 166 167 0")]
)
def test_ragged_boxes_are_filled_with_zeros_swizzled_and_clipped(hopper, swizzle, second_row):
    run = executed(hopper, SWIZZLE=swizzle)
    assert (run.stdout, run.findings) == (f"0 wrong: {second_row}", [])
    assert run.launches[0].run.ok


@pytest.mark.parametrize(
    ("changes", "kind", "line", "words"),
    [
        ({"PITCH": 785}, "misaligned", ENCODE, "3,140 bytes is 4 past a multiple of 16"),
        ({"SWIZZLE": 2}, "argument", ENCODE, "a swizzle of 64 bytes allows no more"),
        ({"SHIFT": 1}, "misaligned", LOAD + 1, "at element 1 of their rows"),
    ],
)
def test_typical_faults(changes, kind, line, words):
    assert_found(executed(**changes), kind, line, words)
