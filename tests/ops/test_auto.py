"""The time model overrules an operation's rule where it is clearly wrong."""

from dataclasses import replace

import pytest
from support import request_for

import workbench as wb
from workbench.ops.auto import by_estimate
from workbench.system.cards import find_profile

NARROW = {"rows": 1 << 18, "cols": 4}


def test_many_short_rows_get_a_thread_each_wherever_auto_is_asked():
    proposed = request_for("matvec", "auto", **NARROW).variant.name
    run = wb.run("matvec", device="cpu", inspect=False, **NARROW)
    assert run.ok
    assert run.notes[0].startswith("auto chose thread_per_output: it is estimated to be")
    assert f"times as fast as {proposed} on an H100" in run.notes[0]
    chosen, passed_over = wb.estimate("matvec", **NARROW), wb.estimate("matvec", proposed, **NARROW)
    assert chosen.notes[0] == run.notes[0]
    assert chosen.high_us < passed_over.low_us


def test_a_tie_goes_to_the_rule():
    request = request_for("relu", "auto", n=1 << 20)
    estimates = [wb.estimate("relu", each, n=1 << 20) for each in ("scalar", "packed")]
    assert estimates[0].overlaps(estimates[1])
    assert by_estimate(request, find_profile()) == request


def test_a_named_rung_an_edit_a_small_job_and_an_unknown_card_are_left_alone(monkeypatch):
    monkeypatch.setattr("workbench.ops.auto.estimate_job", lambda *_: pytest.fail("nothing needs an estimate"))
    sizes = {"rows": 1 << 19, "cols": 3}
    open_to_choice = request_for("matvec", "auto", **sizes)
    for request, profile in [
        (request_for("matvec", "packed", **sizes), find_profile()),
        (replace(open_to_choice, source="__global__ void matvec() {}"), find_profile()),
        (request_for("matvec", "auto", rows=1000, cols=3), find_profile()),
        (open_to_choice, None),
    ]:
        assert by_estimate(request, profile) is request


@pytest.mark.slow
def test_the_panel_shows_the_source_of_the_rung_that_ran():
    panel = wb.panel("outer", "auto", rows=1 << 19, cols=3, device="cpu")
    assert "thread_per_output" not in panel._about.value
    assert panel.run().wait().ok
    assert "auto chose thread_per_output: it is estimated" in panel._about.value
    assert "thread_per_output" in panel._source.editor.file
    assert "kw-stale" not in panel._widget._dom_classes
