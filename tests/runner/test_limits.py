import re
from dataclasses import replace

import pytest
from support import SMALL, request_for, source_of

import workbench as wb
from workbench.cli.main import main
from workbench.core.card import H100
from workbench.ops.fitting import refusal_on
from workbench.ops.jobs import refusal

EMPTY = "__global__ void k(float* x) {}"
DOUBLINGS = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
ENDLESS = f"#define A0 *x += 1;\n{DOUBLINGS}__global__ void k(float* x) {{ A40 }}"


@pytest.fixture(autouse=True)
def usual_limits():
    before = dict(vars(wb.limits))
    yield
    vars(wb.limits).update(before)


def launch(source, device, array=(1,), grid=1):
    return wb.launch(source, grid=grid, block=256, args=[array], device=device)


def test_a_long_source(device):
    source = EMPTY + " " * wb.limits.source_bytes
    assert "set wb.limits.source_bytes" in launch(source, device).reason
    assert "source_bytes" in wb.run("linear", source=source, device=device).reason
    wb.limits.source_bytes *= 2
    assert launch(source, device).ok


@pytest.mark.parametrize(("name", "value"), [("compile_seconds", 1), ("compile_bytes", 20_000_000)])
def test_a_compile_that_never_ends(device, name, value):
    setattr(wb.limits, name, value)
    (finding,) = launch(ENDLESS, device).findings
    assert (finding.kind, f"wb.limits.{name}" in finding.message) == ("compile", True)
    vars(wb.limits).update(vars(type(wb.limits)()))
    assert launch(EMPTY, device).ok


@pytest.mark.parametrize(("name", "value"), [("source_bytes", 100), ("compile_seconds", 1)])
def test_the_tuner_forgets_a_verdict_that_a_limit_caused(name, value):
    source = source_of("naive") + (ENDLESS if name == "compile_seconds" else f"// {name}")
    setattr(wb.limits, name, value)
    for _ in range(2):
        (row,) = wb.tune("linear", "naive", sources={"naive": source}, device="cpu", **SMALL).rows
        assert (name in row["reason"], row["cached"]) == (True, False)


def test_marking_tries_again_where_the_compiler_was_stopped(tmp_path):
    for student, source in (("ana", ENDLESS), ("bo", "#error compile_seconds")):
        (tmp_path / student).mkdir()
        (tmp_path / student / "vector_add.cu").write_text(source)
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv"), "--limit", "compile_seconds=3"]) == 0
    assert "bo,vector_add,0.0" in (marks := (tmp_path / "marks.csv").read_text())
    assert 'ana,vector_add,,"review: compile: Compiling took more than 3 s' in marks
    remembered = (tmp_path / "marks-progress.jsonl").read_text()
    assert ("#error" in remembered, "Compiling took" in remembered) == (True, False)


def test_a_huge_array_is_never_allocated(device):
    run = launch(EMPTY, device, wb.empty((1 << 20, 1 << 20)))
    assert re.search(r"needs 4,398 GB of arrays.*wb.limits.buffer_bytes.*Arrays of 1/\d", run.reason)


def test_a_grid_that_the_emulator_would_never_finish():
    assert "A grid of 781,250 blocks would fit" in launch(EMPTY, "cpu", grid=10**9).reason


@pytest.mark.parametrize(
    ("name", "variant", "sizes"),
    [
        ("matmul", "coalesced", dict.fromkeys("mnk", 100_000)),
        ("conv2d", "im2col", {"batch": 10**6, "height": 224}),
        ("linear", "tiled", {"batch": 256, "inputs": 250_880, "outputs": 40_960}),
    ],
)
def test_the_size_that_is_offered_fits(device, name, variant, sizes):
    offer = wb.run(name, variant, device=device, **sizes).reason.partition("It would fit with ")[2]
    smaller = {size: int(value) for size, value in re.findall(r"(\w+)=(\d+)", offer)}
    assert smaller
    assert not refusal_on(device, request_for(name, variant, **sizes | smaller), is_patient=False)


def test_a_small_card():
    card = replace(H100, memory_bytes=4 * 10**9)
    assert "an H100 has 4 GB" in refusal(request_for("relu", "scalar", n=1 << 28), card).text


def test_printing_is_cut_off(device):
    wb.limits.printf_bytes = 100
    run = launch('__global__ void k(float* x) { printf("line\\n"); }', device)
    assert (run.stdout, "wb.limits.printf_bytes" in run.notes[-1]) == ("line\n" * 20, True)


def test_a_longer_trace():
    def last_round():
        run = wb.run("linear", "naive", batch=1, inputs=4000, outputs=2, device="cpu")
        return wb.plots.coalescing(run, buffer="w", iteration=900)

    with pytest.raises(ValueError, match=r"wb\.limits\.trace_rounds"):
        last_round()
    wb.limits.trace_rounds, wb.limits.trace_addresses = 2000, 10**7
    assert last_round().headline


def test_limits_on_the_command_line(tmp_path, capsys):
    (tmp_path / "mine.cu").write_text(source_of("naive"))
    command = [
        "run",
        "linear",
        *(f"{name}={value}" for name, value in SMALL.items()),
        "--source",
        str(tmp_path / "mine.cu"),
    ]
    assert [main([*command, "--limit", each]) for each in ("source_bytes=9", "source_bytes=2^20", "size=1")] == [
        1,
        0,
        2,
    ]
    assert "There is no limit 'size'" in capsys.readouterr().err
