"""The rungs that only Hopper runs."""

import subprocess
import sys
from dataclasses import replace

import pytest
from support import request_for, sampled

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
    values = checked_values(operation, at(name, 6000, 1000, 785))
    assert resolve(operation, "auto", values, card).variant.name == chosen
    assert bool(refusal(resolve(operation, "warpgroups", values), card)) == (capability != HOPPER)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(257, 130, 1021), (3001, 777, 161), (70, 5, 30_000), (1500, 1500, 32), (9, 300, 2)])
def test_long_split_and_ragged_sums(hopper_card, name, shape):
    run = wb.run(name, "warpgroups", device="gpu", **at(name, *shape))
    assert (run.status, run.findings) == ("passed", [])


OTHERS = [
    ("linear", "specialised", (70, 331, 101)),
    ("linear", "specialised", (131, 1030, 700)),
    ("attention", "warpgroups", (1, 2, 200, 100, 1)),
    ("attention", "warpgroups", (2, 1, 193, 40, 0)),
    ("conv2d", "warpgroups", (2, 40, 70, 9, 11, 3, 2, 1)),
    ("conv2d", "warpgroups", (2, 5, 130, 131, 67, 2, 1, 1)),
]


@pytest.mark.parametrize(("name", "variant", "shape"), sampled(OTHERS, lambda case: case[0]))
def test_the_rungs_with_a_producer_over_many_turns_and_tiles(hopper, name, variant, shape):
    sizes = dict(zip(wb.operations[name].sizes, shape, strict=True))
    run = wb.run(name, variant, device=hopper, timeout=60, **sizes)
    assert (run.status, run.findings) == ("passed", [])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "variant"), dict.fromkeys(each[:2] for each in OTHERS))
def test_each_of_their_instances_assembles_with_no_spill_and_no_wait(name, variant):
    if not front_end().assembles:
        pytest.skip("needs NVIDIA's assembler")
    jobs = (build_job(request_for(name, variant, **each)) for each in wb.operations[name].presets.values())
    launches = {each.kernel: each for job in jobs for each in job.launches if "<" in each.kernel}
    assert len(launches) == 2
    for launch in launches.values():
        assert resources_of(launch, H100).local_bytes == 0
        assert "serialized" not in compile_source(launch.program, "sm_90", launch.kernel).log


@pytest.mark.parametrize(
    ("name", "shape", "chosen"),
    [
        ("linear", (256, 785, 6000), "specialised"),
        ("attention", (8, 12, 1024, 64, 1), "warpgroups"),
        ("attention", (1, 1, 64, 200, 1), "online"),
        ("conv2d", (16, 512, 512, 14, 14, 3, 1, 1), "warpgroups"),
        ("conv2d", (1, 512, 512, 14, 14, 3, 1, 1), "tensor_cores"),
        ("conv2d", (16, 3, 64, 224, 224, 3, 1, 1), "tensor_cores"),
    ],
)
def test_auto_on_hopper(name, shape, chosen):
    values = checked_values(operation := wb.operations[name], dict(zip(operation.sizes, shape, strict=True)))
    assert resolve(operation, "auto", values, H100).variant.name == chosen


def test_an_exported_script_builds_for_hopper(hopper_card, tmp_path):
    wb.run("matmul", "warpgroups", arrays={"a": [[2.0]], "b": [[3.0]]}, device="gpu").export(tmp_path / "repeat.py")
    assert "c = [[6.]]" in subprocess.check_output([sys.executable, tmp_path / "repeat.py"], text=True)
