"""Operations as a user describes them, through the public names alone."""

import numpy as np
import pytest
from support import errors, type_source

import workbench as wb

SCALE = """__global__ void scale(const float* x, float* y, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i];
}"""


def per_element(n):
    return wb.Launch(threads=n, block=64)


def scale(source=SCALE, launch=per_element, variant=(), **changes):
    description = {
        "sizes": {"n": 100},
        "inputs": {"x": "n", "factor": ()},
        "outputs": {"y": "n"},
        "reference": lambda x, factor: factor * x,
        "variants": [wb.Variant("plain", source, launch, **dict(variant))],
    }
    return wb.Operation("scale", **description | changes)


def test_arguments_are_found_by_name(device):
    run = wb.run(scale(), arrays={"x": [1, 2, 3], "factor": 2}, device=device)
    assert run.outputs["y"].tolist() == [2, 4, 6]


def test_an_edit_may_rename_the_parameters():
    assert wb.run(scale(), "plain", source=SCALE.replace("factor", "k"), device="cpu").ok


def test_unknown_names_go_in_the_descriptions_order():
    source = (
        "__global__ void k(const float* in, float by, float* out, int) { out[threadIdx.x] = by * in[threadIdx.x]; }"
    )
    assert wb.run(scale(source, reference=np.multiply), n=64, device="cpu").ok


def test_a_wrong_kernel_fails():
    assert errors(wb.run(scale(reference=lambda x: x), device="cpu")) == [("mismatch", None)]
    assert errors(wb.run(scale(launch=lambda n: wb.Launch(grid=n // 128, block=128)), device="cpu")) == [
        ("launch", None)
    ]


def test_in_place_integers_and_outputs_that_start_filled(device):
    source = "__global__ void k(int* x, int* total) { atomicAdd(total, x[threadIdx.x]++); }"
    operation = wb.Operation(
        "count",
        sizes={"n": 5},
        inputs={"x": wb.Operand("n", "int32")},
        outputs={"x": wb.Operand("n", "int32"), "total": wb.Operand((), "int32", fill=lambda: 0)},
        reference=lambda x: {"total": x.sum(), "x": x + 1},
        variants=[wb.Variant(name, source, lambda n: wb.Launch(grid=1, block=n)) for name in ("one", "two")],
    )
    runs = wb.compare(operation, arrays={"x": [1, 2, 3]}, device=device).runs
    assert [(run.ok, run.outputs["total"], run.inputs["x"].tolist()) for run in runs.values()] == [
        (True, 6, [1, 2, 3])
    ] * 2


def test_a_file_finds_the_headers_beside_it(tmp_path):
    (tmp_path / "times.h").write_text("#define TIMES *")
    (tmp_path / "scale.cu").write_text('#include "times.h"\n' + SCALE.replace("factor * x", "factor TIMES x"), "utf-16")
    assert wb.run(scale(tmp_path / "scale.cu"), device="cpu").ok


def test_a_card_that_is_too_old_is_a_refusal(device):
    run = wb.run(scale(variant={"capability": (99, 0)}), device=device)
    assert (run.status, run.findings) == ("refused", [])
    assert run.reason.startswith("plain needs compute capability 99.0;")


def test_a_sweep_notices_a_parameter_that_is_only_an_argument():
    source = SCALE.replace("int n)", "int n, int skip)").replace("i < n", "i < n - skip")
    results = wb.sweep(scale(source, parameters={"skip": wb.Parameter(0, (0, 1))}), skip=[0, 1], device="cpu")
    assert [row["verdict"] for row in results.rows] == ["passed", "mismatch"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sizes": {"seed": 1}}, "seed is used twice, or is one of"),
        ({"sizes": ["n"]}, "sizes must be a dict"),
        ({"outputs": {"y": "2*n"}}, "derived="),
        ({"outputs": {"a b": "n"}}, "cannot be a name"),
        ({"variants": []}, "one or more"),
        ({"parameters": {"tile": 16}}, "wb.Parameter"),
        ({"source": "scale.cu"}, "pathlib.Path"),
        ({"launch": lambda m: None}, "asks for m. It may ask for n"),
        ({"launch": lambda n: (1, 64)}, "must return a wb.Launch"),
        ({"launch": lambda n: wb.Launch(grid=n / 64, block=64)}, "Divide with //"),
        ({"launch": lambda n: wb.Launch(block=64)}, "either grid="),
        ({"launch": lambda n: wb.Launch(grid=1, block=64, args=["z"])}, "args name 'z'"),
        ({"reference": lambda x: x[1:]}, r"shape \(99,\) for y"),
        ({"reference": lambda x: None}, "array of numbers for each of y"),
        ({"reference": lambda x: 1 // 0}, "reference raised ZeroDivisionError"),
    ],
)
def test_a_wrong_description_names_its_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        wb.run(scale(**changes), device="cpu")


def test_the_panel_runs_it_and_a_changed_original_is_not_hidden_by_a_draft(device):
    panel = wb.panel(scale(), device=device)
    type_source(panel, SCALE.replace("factor * ", ""))
    assert errors(panel.run().wait()) == [("mismatch", None)]
    assert not wb.panel(scale(), device=device).compare().wait().ok
    assert wb.panel(scale(SCALE + "// changed"), device=device).run().wait().ok


def test_the_panel_blames_the_description_for_its_own_errors():
    panel = wb.panel(scale(reference=lambda x: x[1:]), device="cpu")
    assert panel.run().wait() is None
    assert "Check the operation&#x27;s description" in panel._explorer._html
