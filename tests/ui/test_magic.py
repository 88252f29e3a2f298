import nbformat
from nbclient import NotebookClient

CELLS = [
    "import workbench as wb",
    "%%kernel BY=3\n__global__ void scale(float* x) {\n  x[threadIdx.x] *= BY;  // <b>\n}",
    "good = scale(grid=1, block=2, args=[[1, 2]])\nassert good.arrays[0].tolist() == [3, 6]\ngood",
    "scale(grid=1, block=3, args=[[1, 2]], defines={'BY': 2})",
    "%%kernel scale\n__global__ void renamed(float* x) {\n  x[0] = oops;\n}",
    "assert scale(grid=1, block=1, args=[[1]]).findings[0].kind == 'compile'",
    "assert len(wb.plots.history(good).axes[0].get_yticks()) == 1",
]


def test_a_cell_of_cuda_compiles_launches_and_displays(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    compiled, good, bad, broken = (cell.outputs[0].data["text/html"] for cell in notebook.cells[1:5])
    assert "scale(grid=" in compiled
    assert "Ran with no fault found" in good
    assert "<img" in good
    assert "application/vnd.jupyter.widget-view+json" in notebook.cells[2].outputs[0].data
    assert "Out of bounds on line 3" in bad
    assert "x[threadIdx.x] *= BY;  // &lt;b&gt;" in bad
    assert "compile, line 3" in broken
