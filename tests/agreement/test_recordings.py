"""Both devices against what an H100, compute-sanitizer and Nsight Compute did. docs/emulator.md describes the sets."""

import json
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.compiler.front_end import front_end

FOLDERS = [Path(__file__).parent / name for name in ("basics", "breadth", "hopper")]
CASES = [(folder, case) for folder in FOLDERS for case in json.loads((folder / "cases.json").read_text())]
ROUNDING = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-13}


def assert_same(got, want, tolerance):
    if want.dtype.kind != "f":
        np.testing.assert_array_equal(got, want)
    elif tolerance:
        np.testing.assert_allclose(got, want, tolerance, tolerance)
    else:
        np.testing.assert_array_equal(got, want)
        np.testing.assert_array_equal(np.signbit(got) | np.isnan(got), np.signbit(want) | np.isnan(want))


def assert_fault(run, fault):
    kind, severity = fault["kind"], fault.get("severity", "error")
    lines = [each.line for each in run.findings if (each.kind, each.severity) == (kind, severity)]
    assert lines, run
    assert not fault["lines"] or set(lines) & set(fault["lines"]), run
    assert {each.kind for each in run.findings if each.severity == "error"} == (
        {kind} if severity == "error" else set()
    )


@pytest.mark.parametrize(("folder", "case"), CASES, ids=[case["name"] for _, case in CASES])
def test_agreement(device, folder, case, request):
    if folder.name == "hopper" and device == "gpu":
        request.getfixturevalue("hopper_card")
    with np.load(folder / "arrays.npz") as stored:
        arrays = {key.partition("/")[2]: stored[key] for key in stored if key.startswith(f"{case['name']}/")}
    before = [arrays[f"before{position}"] for position in range(len(case["args"]))]
    args = [
        wb.empty(each.shape, each.dtype) if role == "unwritten" else each
        for each, role in zip(before, case["args"], strict=True)
    ]
    for position, settings in case.get("maps", {}).items():
        args[int(position)] = wb.tensor_map(args[int(position)], **settings)
    source = (folder / "kernels" / f"{case['name']}.cu").read_text()
    geometry = {name: case[name] for name in ("grid", "block", "shared")}
    run = wb.launch(source, args=args, include_dirs=[folder / "kernels"], device=device, inspect=True, **geometry)
    if "__cluster_dims__" in source and not front_end().assembles:
        assert "clusters need NVIDIA's compiler" in run.findings[0].message
        return
    if case["fault"]:
        assert_fault(run, case["fault"])
        return
    assert not [each for each in run.findings if each.kind != "compile"]
    assert (run.ok, run.inspected, run.timing is None) == (True, "full", device == "cpu"), run
    assert run.stdout == case.get("stdout", "")
    for position, got in enumerate(run.arrays):
        if got is not None:
            assert_same(got, arrays[f"after{position}"], case.get("tolerance", ROUNDING.get(got.dtype.name)))
    for name, want in case.get("counters", {}).items():
        most = 2 * want if name in case.get("upper_bound_allowed", ()) else want
        assert want <= getattr(run.counters, name) <= most, name
