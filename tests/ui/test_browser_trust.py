"""In a real browser: nothing stale looks current, Stop stops, and work outlives its kernel."""

import json
import re

import pytest
from lab import browser_page, field, jupyterlab, open_first_notebook, press
from support import runaway

from workbench.course.exercises.answers import answer_in
from workbench.course.exercises.lookup import find_assignment

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser
SMALL = "batch=2, inputs=13, outputs=40, device='cpu'"


def run_cell(page, code=None):
    cell = page.locator(".jp-CodeCell .cm-content").first
    cell.click()
    if code:
        cell.fill(f"import workbench as wb\n{code}")
    page.keyboard.press("Control+Enter")


def from_the_kernel_menu(page, item):
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def test_an_answer_and_its_verdict_outlive_the_kernel(page, tmp_path):
    run_cell(page, "wb.exercise('vector_add')")
    expect(page.locator(".kw-exercise")).to_be_visible()
    page.locator(".kw-input").fill(
        "// <b>mine\n" + find_assignment("vector_add").files["solution.cu"].replace("+ b", "- b")
    )
    press(page, "Check")
    expect(page.locator(".kw-live .kw-body img")).to_be_visible()
    expect(page.locator(".kw-still")).to_contain_text("Not right yet")
    expect(page.locator(".kw-still")).to_be_hidden()

    page.locator(".kw-input").press("Control+s")
    expect(page.get_by_text("Saving completed")).to_be_visible()
    (saved,) = [each.read_text() for each in (tmp_path / "notebooks").glob("*.ipynb") if "&gt;mine" in each.read_text()]
    outputs = next(cell["outputs"] for cell in json.loads(saved)["cells"] if cell.get("outputs"))
    assert "image/png" in outputs[2]["data"]
    assert answer_in(outputs[1]["data"])[1].startswith("// <b>mine\n")

    from_the_kernel_menu(page, "Restart Kernel…")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    dead = page.locator(".kw-live.jupyter-widgets-disconnected")
    assert "Run the cell" in dead.evaluate("each => getComputedStyle(each, '::before').content")

    page.reload()
    still = page.locator(".kw-still")
    expect(still).to_be_visible()
    expect(still).to_contain_text(re.compile("Run the cell.*// <b>mine.*Not right yet", re.S))
    expect(page.locator(".jp-RenderedImage img")).to_be_visible()
    expect(page.get_by_text("model not found")).to_be_attached()
    expect(page.get_by_text("model not found")).to_be_hidden()


def test_stop_interrupt_and_the_cell_each_end_the_crash_map(page):
    run_cell(page, f"panel = wb.panel('linear', timeout=1, {SMALL})\npanel")
    expect(field(page, "inputs")).to_have_value("13")
    page.locator(".kw-input").fill(runaway("cpu"))
    press(page, "Run")
    expect(page.locator(".kw-live .kw-title")).to_contain_text("Did not finish")
    press(page, "Is it right?")
    body, stop = page.locator(".kw-body"), page.locator(".kw-bar").get_by_role("button", name="Stop")
    for end in (stop.click, lambda: from_the_kernel_menu(page, "Interrupt Kernel")):
        press(page, "crash map")
        expect(body).to_contain_text("so far")
        end()
        expect(body).to_contain_text("Stopped.")
        expect(stop).to_be_disabled()
    press(page, "crash map")
    expect(body).to_contain_text("so far")
    run_cell(page, "print('ended:', panel._stop_button.disabled)")
    expect(page.locator(".jp-OutputArea-output").first).to_have_text("ended: True")


def test_keys_stay_with_the_panel_and_its_cell_brings_it_back(page):
    run_cell(page, f"wb.panel('linear', {SMALL})")
    expect(field(page, "inputs")).to_have_value("13")
    press(page, "Large")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".kw-large .kw-title")).to_have_text("✓ Matches NumPy")
    field(page, "inputs").fill("17")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".kw-large .kw-verdict")).to_contain_text("17")

    editor = page.locator(".kw-input")
    editor.fill("// " + "long " * 100)
    editor.press("End")
    editor.press("Home")
    expect(page.locator(".kw-editor")).to_have_js_property("scrollLeft", 0)
    expect(field(page, "variant")).to_have_value("naive · draft")

    run_cell(page)
    expect(page.get_by_text("as you left them")).to_be_visible()
    expect(field(page, "inputs")).to_have_value("17")
    press(page, "Go back to the cell's")
    expect(field(page, "inputs")).to_have_value("13")


def test_only_what_is_out_of_date_fades(page):
    run_cell(page, "wb.exercise('vector_add')")
    press(page, "Hint")
    press(page, "Check")
    verdict = page.locator(".kw-live .kw-result:has(.kw-verdict)").first
    expect(verdict).to_contain_text("Not right yet")
    page.locator(".kw-input").press("x")
    expect(verdict).to_have_css("opacity", "0.5")
    for lasting in ("Add two vectors", "Hint 1 of"):
        expect(page.locator(".kw-live .kw-result", has_text=lasting)).to_have_css("opacity", "1")


def test_no_verdict_stands_over_another_runs_picture(page):
    run_cell(page, f"wb.panel('linear', 'packed', {SMALL}).run()")
    expect(page.get_by_alt_text("start between 16-byte boundaries")).to_be_visible()
    page.evaluate("""() => {
      const watch = () => {
        const picture = document.querySelector(".kw-live img[alt*='start between']");
        const passes = document.querySelector(".kw-live .kw-passed");
        window.misled ||= Boolean(passes && picture?.checkVisibility({ visibilityProperty: true }));
        requestAnimationFrame(watch);
      };
      watch();
    }""")
    field(page, "inputs").fill("16")
    press(page, "Run")
    expect(page.get_by_alt_text("start between 16-byte boundaries")).to_have_count(0)
    assert page.evaluate("window.misled") is False


@pytest.mark.timeout(300)
def test_clearing_a_panel_ends_its_work(page, tmp_path):
    waits = "threading.Thread(target=lambda: (panel.wait(), open('ended', 'w'))).start()"
    opens = f"panel = wb.panel('linear', source={runaway('cpu')!r}, timeout=3600, {SMALL}).run()"
    run_cell(page, f"import threading\n{opens}\n{waits}\npanel")
    expect(page.locator(".kw-bar")).to_contain_text("Emulating")
    page.get_by_role("menuitem", name="Edit", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Clear Outputs of All Cells").click()
    while not (tmp_path / "notebooks" / "ended").exists():
        page.wait_for_timeout(100)
    expect(page.locator(".kw-live")).to_have_count(0)


def test_large_and_dark_on_a_small_projector(tmp_path):
    with (
        browser_page(viewport={"width": 1280, "height": 720}) as page,
        jupyterlab(tmp_path, "JupyterLab Dark") as server,
    ):
        open_first_notebook(page, server)
        run_cell(page, f"wb.panel('linear', 'tiled', beside={{'variant': 'naive'}}, tab='errors', {SMALL}).run()")
        picture = page.locator(".kw-live img").nth(1)
        expect(picture).to_have_css("filter", re.compile("invert"))
        width = picture.bounding_box()["width"]
        press(page, "Large")
        expect(page.locator(".kw-large .kw-title").nth(1)).to_be_in_viewport()
        assert picture.bounding_box()["width"] > 1.3 * width
        expect(field(page, "variant")).to_have_css("appearance", "auto")  # JupyterLab's own arrow is black


def test_the_still_copy_follows_a_panel_after_the_page_is_reloaded(page, tmp_path):
    run_cell(page, f"wb.panel('linear', 'packed', tab='errors', {SMALL}).run()")
    expect(page.locator(".kw-still")).to_contain_text("Misaligned")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saving completed")).to_be_visible()
    page.reload()
    field(page, "inputs").fill("16")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".kw-still")).to_contain_text("Matches NumPy")
    expect(page.locator(".kw-still")).to_be_hidden()
    page.locator(".kw-input").press("Control+s")
    expect(page.get_by_text("Saving completed")).to_be_visible()
    (saved,) = [each.read_text() for each in (tmp_path / "notebooks").glob("*.ipynb") if "kw-still" in each.read_text()]
    assert "Matches NumPy" in saved
    assert "Misaligned" not in saved


def test_a_long_table_of_candidates_is_shown_whole(page):
    run_cell(page, f"wb.tune('linear', {SMALL})")
    table = page.locator(".kw-table").last
    expect(table.locator("tr").nth(20)).to_be_attached()
    assert table.evaluate("each => each.scrollHeight <= each.clientHeight")


def test_padding_a_tile_shows_the_time_fall_and_names_the_banks(page):
    run_cell(page, "wb.panel('transpose', 'shared_tile', rows=4000, cols=4000, device='cpu')")
    expect(page.locator(".kw-heading")).to_contain_text("transpose")
    press(page, "Run")
    expect(page.locator(".kw-live .kw-verdict")).to_contain_text("estimated for an H100")
    press(page, "How fast?")
    expect(page.locator(".kw-live .kw-body img")).to_have_attribute("alt", re.compile("limited by bank conflicts"))
    text = page.locator(".kw-input").input_value()
    page.locator(".kw-input").fill(text.replace("[TILE][TILE]", "[TILE][TILE + 1]"))
    press(page, "Run")
    expect(page.locator(".kw-live .kw-verdict")).to_contain_text(re.compile("time falls from .* is bank conflicts"))
