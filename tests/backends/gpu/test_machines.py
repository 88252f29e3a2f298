"""Learners' machines, each as a mock card beneath the real backend."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from cards import CARDS
from support import ROOT, SMALL, errors

import workbench as wb
from workbench.backends.context import Error
from workbench.backends.gpu.drivers.base import DriverFailed
from workbench.backends.gpu.failures import finding_for
from workbench.backends.gpu.ptx import for_driver
from workbench.cli.main import main
from workbench.compiler.front_end import nearest_architecture
from workbench.compiler.nvcc import find_nvcc
from workbench.core.setup import Build
from workbench.runner.host import Host
from workbench.runner.pool import find_gpu, gpu_setup
from workbench.runner.workspace import Workspace
from workbench.system.driver import has_driver

slow = pytest.mark.slow
SPIN = """__global__ void spin(volatile int* x) {
  while (x[0] == 0) {}
}"""
with_cuda_13 = pytest.mark.skipif(nearest_architecture(CARDS["P100"]) == 60, reason="CUDA 12 compiles for these itself")


def doctor(capsys):
    assert main(["--json", "doctor"]) == 0
    return {check["name"]: check for check in json.loads(capsys.readouterr().out)["checks"]}


def nvcc_that(folder, script):
    """Variables that put a script first on the PATH, as nvcc."""
    (folder / "nvcc").write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "release 11.5" && exit\n{script}\n')
    (folder / "nvcc").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@slow
@pytest.mark.parametrize("name", CARDS)
def test_each_card_is_read_as_it_is_described_and_runs_a_kernel(use_mock, name):
    use_mock(name)
    assert find_gpu() == CARDS[name]
    assert wb.run("linear", device="gpu", **SMALL).timing.card == CARDS[name].name


@slow
def test_a_driver_alone_is_enough_to_be_chosen(mock_environment, tmp_path):
    (tmp_path / "pycuda").mkdir()
    (tmp_path / "pycuda" / "__init__.py").write_text("raise ImportError('libcurand.so.10: cannot open it')")
    command = [sys.executable, "-m", "workbench", "run", "add", "n=64", "--json"]
    plain = os.environ | mock_environment("T4") | {"WORKBENCH_DRIVER": ""}
    broken = plain | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{plain['PYTHONPATH']}"}
    usual, despite = (json.loads(subprocess.check_output(command, env=each)) for each in (plain, broken))
    assert (usual["device"], despite["device"], despite["driver"]) == ("gpu", "gpu", "bindings")
    assert "PyCUDA does not load" in despite["notes"][-1]


@slow
@pytest.mark.skipif(has_driver(), reason="needs a machine without a driver")
def test_asking_for_the_bindings_where_there_is_no_driver_says_so():
    command = [sys.executable, "-m", "workbench", "run", "add", "--device=gpu"]
    said = subprocess.run(command, env=os.environ | {"WORKBENCH_DRIVER": "bindings"}, capture_output=True, text=True)
    assert "No GPU can be used: no NVIDIA driver is installed." in said.stdout


def test_an_unknown_driver_is_named(use_mock):
    use_mock("T4", WORKBENCH_DRIVER="cupy")
    assert "WORKBENCH_DRIVER must be pycuda or bindings, not 'cupy'" in wb.run("add", device="gpu").reason


@slow
@pytest.mark.parametrize("driver", ["bindings", "pycuda"])
def test_doctor_names_the_setting_that_hides_the_card(use_mock, driver, capsys):
    use_mock("T4", driver, CUDA_VISIBLE_DEVICES="")
    card = doctor(capsys)["card"]
    assert "(no CUDA-capable device is detected)" in card["found"]
    assert card["remedy"].startswith("CUDA_VISIBLE_DEVICES is ''.")


@slow
@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("nvcc fatal   : Value 'sm_89' is not defined for option 'gpu-architecture'", "toolkit that knows sm_89"),
        ("nvcc fatal   : Cannot find compiler 'cl.exe' in PATH", "developer prompt"),
        ("host_config.h:143:2: error: #error -- unsupported GNU version!", "NVCC_CCBIN"),
        ("gcc: No such file or directory", "Install g++"),
        ("", "Check that it can compile"),
    ],
)
def test_an_nvcc_that_cannot_build_does_not_cost_the_card(use_mock, tmp_path, capsys, complaint, remedy):
    use_mock("RTX4090", "pycuda", **nvcc_that(tmp_path, f'echo "{complaint}" >&2; exit 1'))
    run = wb.run("linear", "naive", **SMALL)
    assert (run.status, run.device, run.driver) == ("passed", "gpu", "pycuda")
    assert run.notes[0].startswith("NVRTC compiled this kernel, and PyCUDA ran it. nvcc cannot build")
    nvcc = doctor(capsys)["nvcc"]
    assert (nvcc["status"], remedy in nvcc["remedy"]) == ("broken", True)


@slow
@pytest.mark.skipif(not find_nvcc(), reason="needs nvcc")
def test_what_nvcc_built_at_another_prompt_does_not_vouch_for_it(use_mock, tmp_path):
    variables = nvcc_that(tmp_path, f'[ -e "{tmp_path}/cl" ] && exec "{find_nvcc()}" "$@"; exit 1')
    (tmp_path / "cl").touch(0o755)
    use_mock("T4", "pycuda", **variables)
    assert gpu_setup().build is Build.NVCC
    (tmp_path / "cl").unlink()
    use_mock("T4", "pycuda", **variables)
    assert gpu_setup().build is Build.CUBIN


@slow
def test_pycuda_without_nvcc_runs_a_cubin_and_says_so(use_mock, tmp_path):
    use_mock("T4", "pycuda", PATH=tmp_path, CUDA_ROOT=tmp_path)
    run = wb.run("linear", "padded_rows", **SMALL)
    assert run.ok
    assert run.notes == ["NVRTC compiled this kernel, and PyCUDA ran it. There is no nvcc for SourceModule."]


@pytest.mark.parametrize(("driver", "inspect"), [("bindings", None), pytest.param("pycuda", True, marks=slow)])
def test_the_watchdog_is_a_timeout_at_the_loops_line(use_mock, tmp_path, driver, inspect):
    use_mock("RTX3060", driver, MOCK_RESETS=tmp_path / "resets")
    with Workspace("gpu") as first, Workspace("gpu") as second:  # so that one is idle when the card is reset
        assert first.call(1, Host.card) == second.call(1, Host.card)
    run = wb.launch(SPIN, grid=1, block=1, args=[np.zeros(1, "int32")], inspect=inspect)
    assert errors(run) == [("timeout", 2)]
    assert "watchdog" in run.findings[0].message
    assert wb.launch(SPIN, grid=1, block=1, args=[np.ones(1, "int32")]).timing


@slow
def test_the_watchdog_in_a_whole_program(use_mock, tmp_path):
    use_mock("RTX3060")
    main = "int main() { int* x; cudaMalloc(&x, 4); cudaMemset(x, 0, 4); spin<<<1, 1>>>(x); cudaDeviceSynchronize(); }"
    (tmp_path / "spin.cu").write_text(f"{SPIN}\n{main}")
    assert errors(wb.execute(tmp_path / "spin.cu", quiet=True)) == [("timeout", 2)]


@pytest.mark.parametrize(
    ("card", "error", "seconds", "kind"),
    [
        ("RTX3060", Error.LaunchFailure, 2.1, "timeout"),
        ("RTX3060", Error.Unknown, 4.0, "timeout"),
        ("RTX3060", Error.LaunchFailure, 0.1, "crash"),
        ("RTX3060", Error.IllegalAddress, 2.1, "crash"),
        ("T4", Error.LaunchFailure, 2.1, "crash"),
    ],
)
def test_a_vague_error_is_the_watchdogs_only_at_its_time(card, error, seconds, kind):
    assert finding_for(DriverFailed(error, ""), "k", CARDS[card], seconds, is_lost=True).kind == kind


@slow
@with_cuda_13
@pytest.mark.parametrize(("card", "cuda"), [("P100", "13.0"), ("RTX3060", "12.2")])
def test_an_old_card_or_driver_assembles_the_ptx_itself(use_mock, card, cuda):
    use_mock(card, cuda=cuda)
    run = wb.run("sum", n=3000)
    assert (run.status, run.device) == ("passed", "gpu")
    assert "the driver assembled it" in run.notes[-1]
    assert wb.execute(ROOT / "tests/programs/cases/symbols.cu", quiet=True).exit_code == 0


@slow
@with_cuda_13
@pytest.mark.parametrize("driver", ["bindings", "pycuda"])
def test_an_instruction_that_an_old_card_lacks_is_named_at_its_line(use_mock, tmp_path, driver):
    use_mock("P100", driver)
    source = "__global__ void k(int* x) {\n  int own = x[1];\n  x[0] = __match_any_sync(1, own);\n}"
    run = wb.launch(source, grid=1, block=1, args=[np.zeros(2, "int32")])
    assert errors(run) == [("compile", 3)]
    assert "'match' requires .target sm_70" in run.findings[0].message
    (tmp_path / "k.cuh").write_text(source)
    (tmp_path / "main.cu").write_text('// A program.\n#include "k.cuh"\nint main() { k<<<1, 1>>>(nullptr); }')
    (finding,) = wb.execute(tmp_path / "main.cu", quiet=True).findings
    assert (finding.kind, finding.file, finding.line) == ("compile", str(tmp_path / "k.cuh"), 3)


@pytest.mark.parametrize(
    ("target", "card", "cuda", "head"),
    [
        ("sm_75", "P100", (13, 0), ".version 9.0\n.target sm_60"),
        ("sm_90a", "H100", (12, 4), ".version 8.4\n.target sm_90a"),
        ("sm_89", "RTX5090", (12, 8), ".version 8.7\n.target sm_89"),
        ("sm_75", "T4", (13, 2), ".version 9.0\n.target sm_75"),
    ],
)
def test_ptx_claims_no_more_than_there_is(target, card, cuda, head):
    assert for_driver(f".version 9.0\n.target {target}\n", CARDS[card], cuda) == f"{head}\n\0".encode()


@slow
@pytest.mark.parametrize("driver", ["bindings", "pycuda"])
def test_a_card_that_others_have_filled_says_how_much_is_left(use_mock, driver):
    use_mock("T4", driver, MOCK_TAKEN_BYTES=CARDS["T4"].memory_bytes - (1 << 20))
    run = wb.run("add", n=1 << 18)
    assert errors(run) == [("launch", None)]
    assert "ran out of memory" in run.findings[0].message
