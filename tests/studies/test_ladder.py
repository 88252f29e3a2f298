import pytest
from support import edited

from workbench.ops.linear import LINEAR
from workbench.ops.problem import Problem
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.studies.ladder import climb
from workbench.studies.recorded import recorded_time

PRESET = {"batch": 16, "inputs": 13, "outputs": 50}


def rungs(device, sizes, edits):
    with Workspace(device) as workspace:
        return {each.name: each for each in climb(Problem(LINEAR, LINEAR.values(sizes)), workspace, Options(), edits)}


def test_only_right_kernels_have_a_time(device):
    found = rungs(device, PRESET, {"linear/naive.cu": edited("naive", "sum + b[output]", "sum")})
    failed = {name: each.verdict for name, each in found.items() if each.verdict != "passed"}
    assert failed == {"naive": "mismatch", "packed": "misaligned", "buffer_rounded": "misaligned"}
    assert {name for name, each in found.items() if each.timing is None} == set(failed)
    assert (found["tiled"].recorded is not None) == (device == "cpu")


def test_recorded_times_need_an_unedited_kernel_and_a_recorded_shape():
    found = rungs("cpu", PRESET, {"linear/tiled.cu": edited("tiled", "0.0f;", "0;")})
    assert [found[name].verdict for name in ("tiled", "dispatch_fixed")] == ["passed", "passed"]
    assert (found["tiled"].timing, found["dispatch_fixed"].timing) == (None, None)
    assert "H100" in found["naive"].recorded.card
    assert not any(each.timing for each in rungs("cpu", PRESET | {"batch": 15}, {}).values())


@pytest.mark.parametrize("pack_size", [1, 2, 4, 8])
def test_the_recording_matches_todays_kernels(pack_size):
    """After changing a kernel's code, record again: see docs/performance.md."""
    for preset in LINEAR.presets:
        values = LINEAR.values({**preset.sizes, "pack_size": pack_size})
        for variant in LINEAR.variants:
            if not variant.fault:
                assert recorded_time(LINEAR, LINEAR.resolve(variant.name, values)[0], values), (variant.name, values)
