import json

import pytest
from bs4 import BeautifulSoup
from wrong_kernels import MATMUL, WRONG, launched

import workbench as wb
from workbench.plots.style import chosen_at


def page_of(explorer):
    explorer.wait()
    return BeautifulSoup(explorer._verdict.value + explorer._canvas.value, "html.parser")


def follow(explorer, text):
    control = next(each for each in page_of(explorer).select("[data-go]") if text in each.get_text())
    explorer._pick(json.loads(control["data-go"]))
    return page_of(explorer)


@pytest.mark.slow
@pytest.mark.parametrize("name", WRONG)
def test_one_click_on_the_verdict_marks_the_faulty_line(name):
    page = follow(wb.explore(launched(WRONG[name].source)), "Why is")
    assert any(WRONG[name].mistake in each.get_text() for each in page.select(".kw-suspect"))


def test_a_click_among_the_errors_opens_that_element_and_then_its_steps():
    explorer = wb.explore(launched(WRONG["transposed operand"].source))
    explorer.wait()
    row, column = divmod(chosen_at(explorer._picture, 0.3, 0.45)["index"], 16)
    explorer._pick({"across": 0.3, "down": 0.45})
    assert f"c[{row}, {column}] used b[{column}, :] in place of b[:, {column}]" in page_of(explorer).get_text()
    page = follow(explorer, "Step to the read of")
    assert "b[col * n + k]" in page.select_one(".kw-lit").get_text()
    assert page.select_one(".kw-access").get_text().startswith(f"reads b[{column}, ")


def test_a_crash_is_one_click_from_its_thread_at_the_fault():
    page = follow(wb.explore(launched(MATMUL.replace("k < n", "k <= n"))), "Step to the fault")
    assert page.select_one(".kw-remark").get_text().startswith("This line faults")
    assert "k16" in page.select_one(".kw-variables").get_text().replace(" ", "")


@pytest.mark.parametrize(
    ("tab", "view", "said"),
    [
        ("origin", {"element": " c [2,5]"}, "c[2, 5] is"),
        ("origin", {"element": "c[2][5]"}, "c[2, 5] is"),
        ("origin", {"element": "c[99, 0]"}, "no element"),
        ("origin", {"element": "<b>c"}, "not '<b>c'"),
        ("origin", {"element": "a[1]"}, "Nobody wrote a[0, 1]"),
        ("steps", {"thread": 64}, "There is no thread 64"),
        ("steps", {"line": 1}, "never runs line 1"),
        ("steps", {"step": 10**6}, "After line 11"),
        ("steps", {"round": 1, "spiral": 2}, "no 'spiral'"),
    ],
)
def test_what_is_typed_is_answered_on_the_page(tab, view, said):
    assert said in page_of(wb.explore(launched(MATMUL), tab=tab, view=view)).get_text()
