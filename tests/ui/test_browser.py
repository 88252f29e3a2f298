import re
import urllib.error
import urllib.request

import psutil
import pytest
from lab import field, jupyterlab, press, run_first_cell
from support import line_of, runaway, source_of

from workbench.runner.pool import choose_device
from workbench.ui.pages.tabs import TABS

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser
NAIVE = source_of("naive")
SAVES_FOR_EVER = """
import asyncio, anyio
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager

class Slow(AsyncLargeFileManager):
    async def save(self, model, path=""):
        await anyio.to_thread.run_sync(lambda: print("saving", flush=True))
        await asyncio.sleep(3600)

c.ServerApp.contents_manager_class = Slow
"""


def test_the_server_listens_on_loopback_and_wants_its_token(tmp_path):
    with jupyterlab(tmp_path) as server:
        assert server["hostname"] == "127.0.0.1"
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{server['url']}api/contents")


def test_the_server_ends_with_a_request_in_flight(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "jupyter_server_config.py").write_text(SAVES_FOR_EVER)
    with jupyterlab(tmp_path) as server:
        address = f"{server['url']}api/contents/new.txt?token={server['token']}"
        request = urllib.request.Request(address, b'{"type": "file", "format": "text", "content": ""}', method="PUT")
        while "saving" not in (tmp_path / "log").read_text():
            with pytest.raises(TimeoutError):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=1)
    assert not psutil.pid_exists(server["pid"])


def test_the_785_story(page):
    title, line = page.locator(".kw-live .kw-title"), line_of(source_of("packed"), "reinterpret_cast")
    field(page, "variant").select_option(label="packed (faulty)")
    press(page, "Run")
    expect(title).to_have_text(f"✗ Misaligned address on line {line}")
    expect(page.locator(".kw-live .kw-verdict")).to_contain_text(
        re.compile(r"Thread 4 of block 0 .* w\[785\] .* address 0x")
    )
    expect(page.locator(".kw-gutter .kw-error")).to_have_text(str(line))
    expect(page.get_by_alt_text("3 in 4 rows of w start between 16-byte boundaries")).to_be_visible()

    field(page, "inputs").select_text()
    page.keyboard.type("788")
    press(page, "Run")
    expect(title).to_have_text("✓ Matches NumPy")
    expect(page.get_by_alt_text("packed takes")).to_be_visible()
    press(page, "Is it right?")
    expect(page.get_by_alt_text("All 96,000 elements of y agree with NumPy")).to_be_visible()
    expect(page.locator(".kw-gutter .kw-error")).to_have_count(0)

    field(page, "preset").select_option(label="16 × 13 → 50: a small layer")
    press(page, "Compare")
    expect(title).to_have_text("12 of 14 variants match NumPy")

    page.locator(".kw-input").fill(runaway(choose_device("auto")))
    press(page, "Run")
    expect(page.locator(".kw-bar")).to_contain_text(re.compile("Emulating|Running"))
    press(page, "Stop")
    expect(page.locator(".kw-bar")).to_contain_text("Stopped.")
    field(page, "variant").select_option(label="tiled")
    press(page, "Run")
    expect(title).to_have_text("✓ Matches NumPy")


def test_every_tab_opens_and_a_warp_can_be_stepped_through(page):
    def run(source, title):
        page.locator(".kw-input").fill(source)
        press(page, "Run")
        expect(page.locator(".kw-live .kw-title")).to_contain_text(title)

    def visit(name, shown):
        press(page, TABS[name].group)
        press(page, name)
        body = page.locator(".kw-body")
        expect(body.get_by_text(shown) if TABS[name].page else body.get_by_alt_text(shown)).to_be_visible()
        visited.add(name)

    visited, tiled = set(), source_of("tiled")
    field(page, "preset").select_option(label="16 × 13 → 50: a small layer")
    field(page, "variant").select_option(label="tiled")
    expect(page.locator(".kw-input")).to_have_value(tiled)
    run(tiled, "Matches NumPy")
    for name, shown in {
        "errors": "All 800 elements",
        "origin": "as it should be",
        "steps": "across the warp",
        "crash map": "All 64 runs pass",
        "threads": "800 of 1,024 threads write y",
        "banks": "2 wavefronts where 1 would do",
        "divergence": "lanes are active",
        "ladder": "tiled takes",
        "where the time goes": "limited by",
        "roofline": "Memory allows",
        "occupancy": "Occupancy can reach",
        "history": "Edit the kernel",
        "source": "% of the",
        "assembly": "SASS instructions",
        "diff": "From naive to tiled",
        "coalescing": "sectors",
    }.items():
        visit(name, shown)
    field(page, "access").select_option(label=f"line {line_of(tiled, '? float(x[')} reads x")
    expect(page.get_by_alt_text("4 sectors, the fewest possible: 104 of 128")).to_be_visible()
    page.get_by_title("Next warp").click()
    expect(page.locator(".kw-python")).to_contain_text("'warp': 1")
    page.get_by_title("Next warp").click()
    expect(page.locator(".kw-python")).to_contain_text("'warp': 2")
    page.get_by_title("Next warp").click()
    expect(field(page, "warp")).to_have_value("block 0, warp 3")

    visit("threads", "threads write y")
    page.locator(".kw-clickable").click()
    expect(page.locator(".kw-python")).to_contain_text("'thread':")

    run(tiled.replace("__syncthreads();", "", 1), "Data race")
    visit("race", "race for shared")
    run(tiled.replace("sample < batch && output < outputs", "true"), "Out of bounds")
    visit("bounds", "past the end")
    field(page, "variant").select_option(label="packed (faulty)")
    expect(page.locator(".kw-input")).to_have_value(source_of("packed"))
    run(source_of("packed"), "Misaligned")
    visit("alignment", "3 in 4 rows")
    assert visited == set(TABS)


def test_the_editor_with_real_keys(page):
    editor, keys = page.locator(".kw-input"), page.keyboard
    expect(page.locator(".kw-code .kw-cuda").first).to_have_text("__global__")
    editor.click()
    keys.press("Control+End")
    keys.type("void f() {")
    keys.press("Enter")
    keys.press("Tab")
    keys.type("<b>dd")
    typed = NAIVE + "void f() {\n    <b>dd"
    expect(editor).to_have_value(typed)
    keys.press("Shift+Tab")
    expect(editor).to_have_value(NAIVE + "void f() {\n  <b>dd")
    keys.press("Control+z")
    expect(editor).to_have_value(typed)
    expect(page.locator(".kw-code .kw-line").last).to_have_text("<b>dd")

    keys.press("Control+Enter")
    expect(page.locator(".kw-live .kw-title")).to_contain_text("✗ Does not compile")
    expect(page.locator(".kw-gutter .kw-error").last).to_have_text(str(line_of(typed, "void f() {")))

    field(page, "variant").select_option(label="tiled")
    expect(editor).to_have_value(source_of("tiled"))
    field(page, "variant").select_option(label="naive · draft")
    expect(editor).to_have_value(typed)

    page.get_by_role("menuitem", name="Kernel").click()
    page.get_by_text("Restart Kernel…").click()
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(page.locator(".kw-panel .jupyter-widgets-disconnected").first).to_be_attached()
    editor.click()
    keys.press("Control+End")
    keys.type("d after the restart")
    run_first_cell(page)
    expect(page.locator(".kw-panel .jupyter-widgets-disconnected")).to_have_count(0)
    expect(editor).to_have_value(typed + "d after the restart")
    press(page, "Reset")
    expect(editor).to_have_value(NAIVE)


def test_an_exercise_and_a_network(page, tmp_path):
    def run_cell(code):
        page.locator(".jp-CodeCell .cm-content").first.fill(code)
        page.keyboard.press("Control+Enter")

    run_cell("wb.exercise('vector_add')")
    press(page, "Hint")
    expect(page.get_by_text("Hint 1 of 3")).to_be_visible()
    page.locator(".kw-input").click()
    page.keyboard.press("Control+Home")
    page.keyboard.press("End")
    page.keyboard.type(" int i = blockIdx.x * 256 + threadIdx.x; if (i < n) c[i] = a[i] + b[i];")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".kw-live").get_by_text("Full marks").last).to_have_text("✓ Full marks")
    assert "if (i < n)" in (tmp_path / "notebooks" / "vector_add.cu").read_text()

    run_cell("wb.network_panel('xor', steps=10**6)")
    press(page, "Train")
    expect(page.get_by_alt_text("the loss is")).to_be_visible()
    press(page, "Stop")
    expect(page.locator(".kw-live").get_by_text("The network has its weights from after step")).to_be_visible()
    page.get_by_role("button", name="fully_connected").first.click()
    expect(page.locator(".kw-live").get_by_text("✓ Matches NumPy")).to_be_visible()


def test_a_sanitized_export_keeps_a_lessons_prose_and_drops_scripts(tmp_path):
    with jupyterlab(tmp_path) as server:
        lesson = tmp_path / "notebooks" / "00_start.ipynb"
        lesson.write_text(lesson.read_text().replace("The course", "The course<script>ours()</script>"))
        address = f"{server['url']}nbconvert/html/{lesson.name}?sanitize_html=true&token={server['token']}"
        page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).read().decode()
    assert re.search(r"<h2[^>]*>The course", page)
    assert "&lt;p&gt;" not in page
    assert "<script>ours" not in page
