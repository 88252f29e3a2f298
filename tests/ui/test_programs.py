from pathlib import Path

import nbformat
import pytest
from lab import press
from nbclient import NotebookClient

CASES = Path(__file__).parent.parent / "programs" / "cases"
PROGRAM = """__global__ void twice(float* x) { x[threadIdx.x] *= BY; }  // <b>
int main(int count, char** words) {
  float* x; cudaMalloc(&x, 16); cudaMemset(x, 0, 16);
  for (int i = 0; i < 3; ++i) twice<<<1, 5>>>(x);
  printf("%s\\n", words[1]); cudaFree(x);
}"""
CELLS = {
    "import": "import workbench as wb",
    "program": f'%%cuda -c "-O2 -DBY=2" --args "\'a b\'" --device cpu\n{PROGRAM}',
    "result": "assert [each.kernel for each in _.launches] == ['twice'] * 3",
    "misused": "%%cuda --fast\nint main() {}",
    "pycuda": "wb.use_pycuda('cpu')\nimport numpy as np, pycuda.driver as cuda\n"
    "from pycuda.compiler import SourceModule",
    "source": 'source = """\n__global__ void stray(float* x) {\n  x[1 << 28] = 1;\n}"""',
    "fault": "SourceModule(source).get_function('stray')(cuda.Out(np.zeros(1, 'f4')), block=(1, 1, 1))",
}


@pytest.mark.slow
def test_cells_of_cuda_and_pycuda_show_their_output_findings_and_launches(tmp_path):
    made = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS.values()])
    NotebookClient(made, timeout=120, allow_errors=True, store_widget_state=False).execute()
    outputs = {name: cell.outputs for name, cell in zip(CELLS, made.cells, strict=True)}
    pages = {name: "".join(e.get("data", {}).get("text/html", "") for e in said) for name, said in outputs.items()}
    assert [each.text for each in outputs["program"] if each.output_type == "stream"] == ["a b\n"]
    assert "Out of bounds on line 2" in pages["program"]
    assert "// &lt;b&gt;" in pages["program"]
    assert (outputs["result"], outputs["pycuda"], outputs["source"]) == ([], [], [])
    assert "--fast is not known here" in outputs["misused"][0].text
    assert [each[:20] for each in outputs["fault"][0].traceback] == ["In[7], line 1: Sourc", "LogicError: cuCtxSyn"]
    assert "Out of bounds on line 3 of In[6]" in pages["fault"]
    assert "again for a new context" in pages["fault"]


@pytest.mark.browser
def test_a_launch_opens_in_the_explorer_and_its_kernel_is_mended_there(page):
    from playwright.sync_api import expect

    cell = page.locator(".jp-CodeCell .cm-content").first
    cell.click()
    cell.fill(f"%%cuda --device cpu\n{(CASES / 'no_guard.cu').read_text()}")
    page.keyboard.press("Control+Enter")
    panel = page.locator(".kw-program")
    expect(panel).to_contain_text("Out of bounds on line 7")
    expect(panel.locator(".kw-body img")).to_be_visible()
    press(page, "Edit this kernel")
    editor = panel.locator(".kw-input")
    expect(editor).to_be_visible()
    editor.fill(editor.input_value().replace("  y[i]", "  if (i < 1000) y[i]"))
    press(page, "Launch")
    expect(panel.locator(".kw-explorer")).to_contain_text("Ran with no fault found")
