"""Executes the notebooks, on the GPU if there is one. A panel works in the background, so each test waits for it."""

import nbformat
import pytest
from nbclient import NotebookClient

from workbench.model.folders import NOTEBOOKS
from workbench.runner.pool import choose_device

CHECKS = {
    "00_start.ipynb": """
first = panel.run().wait()
assert first.ok and first.device == DEVICE and (first.timing is not None) == (DEVICE == "gpu")
panel._controls.variant.value = "packed"
assert panel.run().wait().findings[0].kind == "misaligned"
panel._controls.sizes["inputs"].value = "788"
assert panel.run().wait().ok
assert 'alt="packed takes' in panel._explorer._html
""",
    "02_the_bug_gallery.ipynb": """
assert gallery.wait().findings[0].kind == "misaligned" and gallery.wait().device == DEVICE
assert racing.wait().findings[0].kind == "race"
""",
    "01_the_785_crash.ipynb": """
assert crash.device == DEVICE and crash.findings[0].kind == "misaligned"
assert [shape for shape, run in witnesses.items() if not run.ok] == [(13, 10084), (785, 168)]
assert rounded.findings[0].kind == "misaligned"
assert overrun.findings[0].kind == "out-of-bounds"
assert fixes.wait().ok
assert "9 of 12 variants match NumPy" in fixes._explorer._html
assert 'alt="skinny is fastest' in fixes._explorer._html
""",
}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.name)
def test_notebook(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit notebooks without their outputs"
    notebook.cells.append(nbformat.v4.new_code_cell(f"DEVICE = {choose_device('auto')!r}{CHECKS[path.name]}"))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.source.startswith("wb.plots."):
            assert "image/png" in cell.outputs[0].data
