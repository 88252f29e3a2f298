import csv
import io
import json
from dataclasses import replace

import pytest
from support import edited

import workbench as wb

PRESET = {"batch": 16, "inputs": 13, "outputs": 50}


def by_variant(results):
    return {row["variant"]: row for row in results.rows}


def test_only_right_kernels_have_a_time(device):
    results = wb.compare(
        "linear", sources={"naive": edited("naive", "sum + float(b[output])", "sum")}, device=device, **PRESET
    )
    rows = by_variant(results)
    failed = {name: row["verdict"] for name, row in rows.items() if row["status"] == "failed"}
    assert failed == {"naive": "mismatch", "packed": "misaligned", "buffer_rounded": "misaligned"}
    assert {name for name, row in rows.items() if row["time_us"] is None} == set(failed)
    tiled = rows["tiled"]
    assert tiled["recorded"] == (device == "cpu")
    assert tiled["gflop_per_s"] == pytest.approx(2 * 16 * 13 * 50 / tiled["time_us"] / 1e3)
    assert tiled["gb_per_s"] == pytest.approx(4 * (16 * 13 + 50 * 13 + 50 + 16 * 50) / tiled["time_us"] / 1e3)
    assert results.complete
    assert results.runs["tiled"].outputs["y"].shape == (16, 50)


def test_recorded_times_need_unedited_code_and_a_recorded_shape():
    sources = {"tiled": edited("tiled", "0.0f;", "0;"), "naive": edited("naive", "One thread", "A thread")}
    rows = by_variant(wb.compare("linear", sources=sources, device="cpu", **PRESET))
    assert [(rows[name]["verdict"], rows[name]["time_us"]) for name in ("tiled", "dispatch_fixed")] == [
        ("passed", None)
    ] * 2
    assert "H100" in rows["naive"]["card"]
    assert not any(row["time_us"] for row in wb.compare("linear", device="cpu", **PRESET | {"batch": 15}).rows)


def test_sizes_for_a_gpu_show_their_recorded_times_on_a_laptop():
    results = wb.compare("transpose", rows=8192, cols=8192, device="cpu")
    assert {(row["status"], row["recorded"], row["estimate_us"]) for row in results.rows} == {("passed", True, None)}
    assert results.rows[-1]["global_sectors"] == 2 * 8192 * 8192 * 4 // 32
    assert "(recorded)" in repr(results)


def test_the_counters_show_each_rungs_idea():
    naive, shared, padded, _ = wb.compare("transpose", rows=64, cols=64, device="cpu").rows
    assert (naive["global_sectors"], shared["global_sectors"]) == (512 + 4096, 512 + 512)
    assert (shared["shared_wavefronts"], padded["shared_wavefronts"]) == (128 + 4096, 128 + 128)


def test_a_sweep_of_two_finds_the_crashes(device):
    results = wb.sweep("linear", "packed", batch=1, outputs=4, inputs=range(14, 17), pack_size=[1, 2, 4], device=device)
    assert len(results.rows) == 9
    assert {key for key, run in results.runs.items() if not run.ok} == {
        ("packed", 14, 4),
        ("packed", 15, 2),
        ("packed", 15, 4),
    }
    assert wb.plots.results(results).headline.startswith("3 of 9 runs fail")


def test_a_sweep_goes_past_sizes_that_describe_nothing():
    results = wb.sweep("conv2d", "thread_per_output", height=[1, 3], pad=0, device="cpu")
    assert [row["status"] for row in results.rows] == ["refused", "passed"]


def test_a_description_that_fails_at_one_size_costs_only_that_size():
    relu = replace(wb.operations["relu"], reference=lambda x: x * (x > 0) + 0 * x[2])
    rows = wb.sweep(relu, "scalar", n=[5, 2, 4], device="cpu").rows
    assert [row["status"] for row in rows] == ["passed", "refused", "passed"]
    assert "reference raised IndexError" in rows[1]["message"]


def test_an_interrupted_sweep_keeps_what_it_has():
    def interrupting(x, n):
        if n == 3:
            raise KeyboardInterrupt
        return x * (x > 0)

    results = wb.sweep(replace(wb.operations["relu"], reference=interrupting), "scalar", n=[1, 2, 3, 4], device="cpu")
    assert ([row["n"] for row in results.rows], results.complete) == ([1, 2], False)
    assert repr(results).startswith("Stopped early: 2 of 2 runs")


def test_exports_hold_the_rows_and_keep_text_as_text(tmp_path):
    relu = wb.operations["relu"]
    name = '=1+1,"<b>$\\x$'
    results = wb.sweep(relu.with_variants(replace(relu.variants[0], name=name)), name, n=[1, 5], device="cpu")
    results.to_json(tmp_path / "r.json")
    stored = json.loads((tmp_path / "r.json").read_text())
    assert (stored["version"], stored["varied"], stored["rows"]) == (1, ["n"], results.rows)
    rows = list(csv.DictReader(io.StringIO(results.to_csv())))
    assert [(row["variant"], row["n"], row["time_us"]) for row in rows] == [
        (f"'{name}", "1", ""),
        (f"'{name}", "5", ""),
    ]
    assert wb.plots.results(results)._repr_png_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 5}, "one or two"),
        ({"n": []}, "one or two"),
        ({"n": range(1, 10**9)}, "10,000 points"),
        ({"n": [4, -1]}, "n must be from 1"),
        ({"n": [1], "variants": ["fast"]}, "choices are"),
        ({"n": [1], "sources": {"scalar": 3}}, "CUDA text"),
    ],
)
def test_a_wrong_sweep_is_refused_before_it_starts(arguments, message):
    with pytest.raises(ValueError, match=message):
        wb.sweep("relu", **arguments)


def test_a_sweeps_runs_can_be_pictured():
    swept = wb.sweep("transpose", "naive", rows=[8, 9], cols=8, device="cpu").runs["naive", 9]
    alone = wb.run("transpose", "naive", rows=9, cols=8, device="cpu")
    for picture in (wb.plots.source, wb.plots.threads, wb.plots.coalescing):
        assert picture(swept).headline == picture(alone).headline


def test_a_tie_is_not_a_win():
    relu = wb.operations["relu"]
    twins = relu.with_variants(replace(relu.variants[0], name="twin"))
    results = wb.sweep(twins, ["scalar", "twin"], n=[5, 9], device="cpu")
    assert wb.plots.results(results).headline == "Variants tie for the least estimated time at every point"


def test_no_size_can_take_a_columns_name():
    relu = wb.operations["relu"]
    (row,) = wb.compare(relu, "scalar", n=5, device="cpu").rows
    for column in row.keys() - {*relu.sizes, *relu.parameters}:
        with pytest.raises(ValueError, match=f"The name {column} is"):
            replace(relu, sizes={**relu.sizes, column: 1})


def test_an_export_has_an_ordinary_files_permissions_or_those_of_the_file_that_it_replaces(tmp_path):
    results, path, plain = wb.compare("relu", "scalar", n=5, device="cpu"), tmp_path / "rows.csv", tmp_path / "plain"
    plain.touch()
    results.to_csv(path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o660)
    results.to_csv(path)
    assert path.stat().st_mode & 0o777 == 0o660
