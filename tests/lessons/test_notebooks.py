"""The notebooks as they are committed."""

import re
from functools import partial
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from support import ROOT

import workbench as wb
from workbench.system.folders import NOTEBOOKS

ALL = {path.name: nbformat.read(path, as_version=4) for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
START, *LESSONS = ALL
SET_UP = ALL[LESSONS[0]].cells[0].source


def text_of(name, kind):
    return "\n".join(cell.source for cell in ALL[name].cells if cell.cell_type == kind)


def links_in(name):
    return re.findall(r"\]\(([^)]+\.ipynb)\)", text_of(name, "markdown"))


@pytest.mark.parametrize("name", ALL)
def test_no_outputs_are_committed(name):
    nbformat.validate(ALL[name])
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in ALL[name].cells)
    assert "widgets" not in ALL[name].metadata


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_opens_with_the_set_up_cell_and_its_aims(name):
    set_up, title, *_ = ALL[name].cells
    assert (set_up.cell_type, set_up.source) == ("code", SET_UP)
    assert title.source.startswith(f"# {int(name[:2])}. ")
    assert "you will be able to" in title.source


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_repeats_the_loop_on_the_public_api(name):
    steps = re.findall(r"(?:\*\*|<b>)(Predict|Look|Explain|Change)\b", text_of(name, "markdown").partition("\n## ")[2])
    assert len(steps) >= 3 * 4
    assert steps == ["Predict", "Look", "Explain", "Change"] * (len(steps) // 4)
    assert not re.search(r"\._[a-z]|from workbench|import workbench\.", text_of(name, "code"))


def test_the_entry_page_lists_the_lessons_and_each_leads_to_the_next():
    assert links_in(START) == LESSONS
    assert [link for name in LESSONS for link in links_in(name)] == LESSONS[1:]
    assert "%pip" not in text_of(START, "code")


def test_every_exercise_is_placed_once():
    placed = [each for name in ALL for each in re.findall(r'^wb\.exercise\("(\w+)"\)$', text_of(name, "code"), re.M)]
    assert sorted(placed) == sorted(path.parent.name for path in (ROOT / "exercises").glob("*/stub.cu"))


def test_the_set_up_cell_is_two_lines_and_does_nothing_where_the_workbench_is_installed():
    assert len(SET_UP.splitlines()) == 2
    exec(TransformerManager().transform_cell(SET_UP), {"get_ipython": pytest.fail})


def test_the_tuning_lesson_has_times_for_a_batch_that_is_too_large_to_emulate(capsys):
    cells = nbformat.read(next(NOTEBOOKS.glob("11*.ipynb")), as_version=4).cells
    (source,) = [each.source for each in cells if "for batch in (1, 256)" in each.source]
    exec(source.replace("(1, 256)", "(512,)"), {"wb": SimpleNamespace(tune=partial(wb.tune, device="cpu"))})
    assert re.search(r"batch 512 +\w+ +[\d.]+ µs, estimated", capsys.readouterr().out)
