"""Executes each notebook from an empty cache, on the GPU if there is one, and exports it."""

import re
from pathlib import Path

import nbformat
import pytest
from lessons.claims import OUR_FAILURES
from nbclient import NotebookClient

import workbench as wb
from workbench.system.folders import NOTEBOOKS

pytestmark = pytest.mark.lessons

_CHECKING = """
import runpy, sys
assert "pycuda._driver" not in sys.modules, "the notebook's own process must not start CUDA"
sys.path.append({tests!r})
from lessons import claims, later_claims
runpy.run_path(claims.__file__, vars(later_claims))["check"]({lesson!r}, globals(), {device!r})
"""


@pytest.fixture(scope="module", params=sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def executed(request, tmp_path_factory):
    """The notebook with its outputs, and the outputs of checking its claims."""
    notebook, folder = nbformat.read(request.param, as_version=4), tmp_path_factory.mktemp(request.param.stem)
    checking = _CHECKING.format(tests=str(Path(__file__).parents[1]), lesson=request.param.stem[3:], device=wb.device())
    notebook.cells.append(nbformat.v4.new_code_cell(checking, metadata={"tags": ["raises-exception"]}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_CACHE", str(folder / "cache"))
        patch.setenv("WORKBENCH_DATA", str(folder / "data"))
        # As in JupyterLab, the widgets' state is not saved.
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, timeout=300, store_widget_state=False, resources=resources).execute()
    return notebook, notebook.cells.pop().outputs


def pictures_in(cell):
    bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
    return sum("image/png" in each for each in bundles)


def test_the_results_are_what_the_prose_says(executed):
    _, checked = executed
    errors = ["\n".join(output.traceback) for output in checked if output.output_type == "error"]
    if errors:
        pytest.fail(re.sub(r"\x1b\[[\d;]*m", "", errors[0]), pytrace=False)


def test_every_picture_is_drawn(executed):
    notebook, _ = executed
    for cell in notebook.cells:
        shown = repr(cell.get("outputs"))
        assert not [each for each in OUR_FAILURES if each in shown], cell.source
        assert "Does not compile" not in shown, cell.source
        if cell.cell_type == "code" and re.match(r'wb\.(plots|explore(?!.*"steps"))', cell.source.splitlines()[-1]):
            assert pictures_in(cell), cell.source


def test_it_exports_with_its_figures(executed):
    nbconvert = pytest.importorskip("nbconvert")
    notebook, _ = executed
    page, _ = nbconvert.HTMLExporter(sanitize_html=True).from_notebook_node(notebook)
    figures = len(re.findall(r'<img [^>]*src="data:image/png;base64,', page))
    assert figures == sum(map(pictures_in, notebook.cells))
    assert "&lt;style" not in page
    is_entry_page = notebook.cells[0].cell_type == "markdown"
    assert is_entry_page or figures >= 2
