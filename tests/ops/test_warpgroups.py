"""The rungs that only Hopper runs."""

import subprocess
import sys
from dataclasses import replace

import pytest
from support import request_for

import workbench as wb
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import compile_source
from workbench.compiler.resources import resources_of
from workbench.core.card import H100, HOPPER
from workbench.ops.choosing import resolve
from workbench.ops.jobs import build_job, refusal
from workbench.ops.sizes import checked_values

NAMES = ["matmul", "linear", "linear_moments"]


def at(name, rows, cols, terms):
    if name == "matmul":
        return {"m": rows, "n": cols, "k": terms}
    return {"batch": cols, "inputs": terms, "outputs": rows}


@pytest.fixture
def hopper(gpu):
    if gpu.capability != HOPPER:
        pytest.skip("needs an H100 or H200")


@pytest.mark.parametrize("name", NAMES)
def test_the_emulator_runs_them_and_finds_nothing(name):
    run = wb.run(name, "warpgroups", device="cpu", inspect=True, **at(name, 140, 70, 101))
    assert (run.status, run.findings, run.inspected) == ("passed", [], "full")


@pytest.mark.parametrize("name", NAMES)
def test_they_assemble_with_no_spill_and_no_wait_between_products(name):
    if not front_end().assembles:
        pytest.skip("needs NVIDIA's assembler")
    launch = build_job(request_for(name, "warpgroups")).launches[1]
    resources = resources_of(launch, H100)
    assert (resources.local_bytes, min(resources.blocks_allowed.values())) == (0, 1)
    assert "serialized" not in compile_source(launch.program, "sm_90").log


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("capability", "chosen"), [((8, 0), "tensor_cores"), (HOPPER, "warpgroups"), ((10, 0), "tensor_cores")]
)
def test_only_hopper_gets_them(name, capability, chosen):
    operation, card = wb.operations[name], replace(H100, capability=capability)
    values = checked_values(operation, at(name, 2000, 300, 785))
    assert resolve(operation, "auto", values, card).variant.name == chosen
    assert bool(refusal(resolve(operation, "warpgroups", values), card)) == (capability != HOPPER)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(257, 130, 1021), (3001, 777, 161), (70, 5, 30_000), (1500, 1500, 32), (9, 300, 2)])
def test_long_split_and_ragged_sums(hopper, name, shape):
    run = wb.run(name, "warpgroups", device="gpu", **at(name, *shape))
    assert (run.status, run.findings) == ("passed", [])


def test_an_exported_script_builds_for_hopper(hopper, tmp_path):
    wb.run("matmul", "warpgroups", arrays={"a": [[2.0]], "b": [[3.0]]}, device="gpu").export(tmp_path / "repeat.py")
    assert "c = [[6.]]" in subprocess.check_output([sys.executable, tmp_path / "repeat.py"], text=True)
