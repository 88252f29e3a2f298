"""In a stand-in for Colab: installing replaces nothing, and the panels work with no updates from threads."""

import re
import shutil

import nbformat
import pytest
from lab import browser_page, field, press
from mock_driver import library
from stand_in import Colab, make_environment
from support import ROOT, runaway

from workbench.course.exercises.answers import answer_in
from workbench.course.exercises.lookup import find_assignment
from workbench.system.folders import NOTEBOOKS

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.colab

SET_UP = nbformat.read(next(NOTEBOOKS.glob("01*.ipynb")), as_version=4).cells[0].source
VIEW = "application/vnd.jupyter.widget-view+json"
SMALL = "batch=2, inputs=13, outputs=40, device='cpu'"
MISSES_A_CHANGE = """async () => {
  const models = await Promise.all(Object.values(Jupyter.notebook.kernel.widget_manager._models));
  const verdicts = models.filter((each) => String(each.get("value")).includes("Full marks"));
  for (const each of verdicts) each.set_state({ value: "" });
  for (const each of models) if (each.has("copy_class")) each.send({ host: "other" });
  return verdicts.length;
}"""
WHICH_NVRTC = "from workbench.compiler import nvrtc; print(nvrtc.version())"


@pytest.fixture(scope="module")
def set_up(wheel, tmp_path_factory):
    """The environment; its packages before; and the outputs of a lesson's first cells, in a kernel that has drawn."""
    home = tmp_path_factory.mktemp("colab")
    make_environment(environment := home / "environment")
    colab = Colab(environment, home)
    before = colab.packages()
    shutil.copy(wheel, colab.content)
    draws = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
    run = "import workbench as wb\nwb.run('linear', 'packed', batch=2, inputs=13, outputs=40)"
    yield environment, before, colab.execute(draws, SET_UP, SET_UP, run)
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def colab(set_up, tmp_path):
    return Colab(set_up[0], tmp_path)


@pytest.fixture
def page():
    with browser_page() as page:
        yield page


def test_the_set_up_cell_adds_only_what_is_missing(set_up, colab):
    _, before, (_, first, second, _) = set_up
    assert "The workbench is ready." in "".join(each.text for each in first)
    assert not second
    after = colab.packages()
    assert before.items() <= after.items()
    assert not after.keys() & {"jupyterlab", "nvidia-cuda-nvrtc", "pycuda"}


def test_the_kernel_that_installed_it_goes_on_to_draw(set_up):
    widget, text, picture = set_up[2][-1]
    assert widget.output_type == "display_data"
    assert "custom_widget_manager" in widget.metadata[VIEW]["colab"]
    assert "Misaligned address" in text.data["text/html"]
    assert "data:image/png" in picture.data["text/html"]


@pytest.mark.parametrize("card", ["T4", "P100"])
def test_a_card_runs_with_cuda_12_and_no_pycuda(colab, card, tmp_path):
    mock = library.environment(tmp_path, card, "12.4")
    colab.variables |= mock | {"PYTHONPATH": str(ROOT / "tests")}
    assert "passed on the GPU" in colab.run("-c", "import workbench as wb; print(wb.run('relu', n=100, device='gpu'))")


def test_a_panel_runs_and_stops_with_no_updates_from_threads(colab, page):
    control = "import ipywidgets, threading\nlabel = ipywidgets.Label('before')\ndisplay(label)\n"
    control += "threading.Thread(target=setattr, args=(label, 'value', 'after')).start()"
    with colab.showing(page, control, f"wb.panel('linear', 'packed', timeout=3600, {SMALL})"):
        title, bar, copy = page.locator(".kw-live .kw-title"), page.locator(".kw-bar"), page.locator("[class^=kw-copy]")
        press(page, "Run")
        expect(title).to_contain_text("Misaligned address")
        expect(page.get_by_alt_text("start between 16-byte boundaries")).to_be_visible()
        expect(copy.first).to_contain_text("Misaligned address")
        for each in (copy.first, copy.locator("img")):
            expect(each).to_be_attached()
            expect(each).to_be_hidden()

        page.locator(".kw-live").get_by_text("Step to the fault").click()
        expect(page.locator(".kw-live .kw-debugger")).to_be_visible()

        field(page, "inputs").fill("16")
        press(page, "Run")
        expect(title).to_have_text("✓ Matches NumPy")
        press(page, "What did the threads do?")
        press(page, "coalescing")
        expect(page.locator(".kw-body").get_by_alt_text("sectors")).to_be_visible()

        page.locator(".kw-input").fill(runaway("cpu"))
        for stop in (lambda: press(page, "Stop"), lambda: page.evaluate("Jupyter.notebook.kernel.interrupt()")):
            press(page, "Run")
            expect(bar).to_contain_text("Emulating")
            stop()
            expect(bar).to_contain_text("Stopped.")
        expect(page.locator(".widget-label", has_text="before")).to_be_visible()
    assert colab.lost() == ["comm_msg"]  # the control's


def test_an_exercise_a_network_and_the_gallery(colab, page):
    cells = "wb.exercise('vector_add')", "wb.network_panel('xor', steps=10**6)", "wb.bugs()"
    with colab.showing(page, *cells):
        exercise, network, gallery = (page.locator(".kw-live").nth(place) for place in range(3))
        expect(gallery.locator(".kw-explorer .kw-failed")).to_be_visible()
        answer = "// mine\n" + find_assignment("vector_add").files["solution.cu"]
        exercise.locator(".kw-input").fill(answer)
        exercise.get_by_role("button", name="Check").click()
        expect(exercise).to_contain_text("✓ Full marks")
        kept = page.evaluate("Jupyter.notebook.get_cell(1).toJSON().outputs[1].data")
        assert answer_in(kept) == ("vector_add", answer)

        press(page, "Train")
        expect(network.get_by_alt_text("the loss is")).to_be_visible()
        network.get_by_role("button", name="Stop").click()
        expect(network).to_contain_text(re.compile("weights from after step"))

        # Colab's page can miss a change while it draws a panel, so each page that has drawn one is told it all again.
        assert page.evaluate(MISSES_A_CHANGE)
        expect(exercise).to_contain_text("✓ Full marks")
    assert not colab.lost()


def test_a_front_end_that_the_kernel_cannot_recognise_shows_a_panel_once(colab, page):
    """As VS Code, for one. Only the page can say that it is not JupyterLab."""
    shutil.rmtree(colab.home / "ipythondir")
    with colab.showing(page, f"wb.run('linear', 'packed', {SMALL})"):
        expect(page.locator(".kw-live .kw-title")).to_contain_text("Misaligned address")
        expect(page.locator("[class^=kw-copy] img")).to_be_attached()
        expect(page.locator(".output img:visible")).to_have_count(1)
        expect(page.get_by_text("Misaligned address").locator("visible=true")).to_have_count(1)


def test_a_plain_pip_install_replaces_nothing_either(set_up, colab, wheel):
    """It comes last, since it adds JupyterLab and CUDA 13's wheels to the stand-in."""
    colab.run("-m", "pip", "install", "--quiet", "--no-compile", wheel)
    after = colab.packages()
    assert "nvidia-cuda-nvrtc" in after
    assert set_up[1].items() <= after.items()
    assert colab.run("-c", WHICH_NVRTC) == "(12, 8)\n"
    assert "passed" in colab.run("-m", "workbench", "run", "softmax", "--json")
