import nbformat
import pytest
from nbclient import NotebookClient

CELLS = {
    "import": "import workbench as wb",
    "compiled": "%%kernel BY=3\n__global__ void scale(float* x) {\n  x[threadIdx.x] *= BY;  // <b>\n}",
    "good": "good = scale(grid=1, block=2, args=[[1, 2]])\nassert good.arrays[0].tolist() == [3, 6]\ngood",
    "bad": "scale(grid=1, block=3, args=[[1, 2]], defines={'BY': 2})",
    "misspelt": "%%kernel\n__global_ void scale(float* x) {}",
    "unbound": "assert scale(grid=1, block=1, args=[[1]]).findings[0].kind == 'compile'",
    "broken": "\n\n%%kernel scale\n__global__ void renamed(float* x) {\n  x[0] = oops;\n}",
    "rebound": "assert scale(grid=1, block=1, args=[[1]]).findings[0].line == 5",
    "history": "assert len(wb.plots.history(good).axes[0].get_yticks()) == 1",
    "sum": "%%kernel\n__global__ void sum(int* x) { x[0] += x[1]; }",
    "both sums": "assert sum(sum(grid=1, block=1, args=[[1, 2]]).arrays[0]) == 5",
    "results": "wb.compare('linear', ['naive'], batch=2, inputs=4, outputs=4)",
    "picture": "wb.plots.threads(good)",
}


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    made = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS.values()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_DATA", str(folder))
        NotebookClient(made, timeout=120, store_widget_state=False, resources={"metadata": {"path": folder}}).execute()
    return made


def test_a_cell_of_cuda_compiles_launches_and_displays(notebook):
    outputs = {name: [each.data for each in cell.outputs] for name, cell in zip(CELLS, notebook.cells, strict=True)}
    text = {name: "".join(each.get("text/html", "") for each in data) for name, data in outputs.items()}
    assert "scale(grid=" in text["compiled"]
    assert "Ran with no fault found" in text["good"]
    assert "application/vnd.jupyter.widget-view+json" in outputs["good"][0]
    assert "image/png" in outputs["good"][2]
    assert "Out of bounds on line 3" in text["bad"]
    assert "x[threadIdx.x] *= BY;  // &lt;b&gt;" in text["bad"]
    assert "two underscores" in text["misspelt"]
    assert "5 │ x[0] = oops;" in text["broken"]


@pytest.mark.parametrize("sanitize", [True, False])
def test_an_export_has_each_picture_and_verdict_and_no_markup_as_text(notebook, sanitize):
    page = (
        pytest.importorskip("nbconvert")
        .HTMLExporter(sanitize_html=sanitize, exclude_input=True)
        .from_notebook_node(notebook)[0]
        .partition("<body")[2]
    )
    assert page.count('src="data:image/png') == 4
    assert page.count("Out of bounds on line 3") == page.count("1 of 1 variants match NumPy") == 1
    assert page.count("&lt;") == page.count("&lt;b&gt;") == 1
