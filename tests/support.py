from pathlib import Path

import workbench as wb
from workbench.ops.choosing import find_variant

ROOT = Path(__file__).resolve().parent.parent
SMALL = {"batch": 3, "inputs": 20, "outputs": 40}


def errors(run):
    return [(finding.kind, finding.line) for finding in run.findings if finding.severity == "error"]


def line_of(source, fragment):
    (line,) = [number for number, text in enumerate(source.splitlines(), start=1) if fragment in text]
    return line


def source_of(variant, operation="linear"):
    return find_variant(wb.operations[operation], variant)._text


def edited(variant, old, new, operation="linear"):
    source = source_of(variant, operation)
    assert old in source
    return source.replace(old, new)


def runaway(device):
    """A Linear kernel that spins on line 3. On a real card it ends by itself after some seconds."""
    condition = "clock64() - start < 10'000'000'000" if device == "gpu" else "*(volatile float*)x != start"
    return f"""__global__ void linear(const float* x, const float* w, const float* b, float* y, int, int, int) {{
      long long start = {"clock64()" if device == "gpu" else 7};
      while ({condition}) {{}}
    }}"""


def type_source(panel, text):
    editor = panel._source.editor
    editor._receive(editor, {"type": "edit", "file": editor.file, "text": text}, [])


def rogue_convolutions():
    """Candidates that crash, hang and answer quickly but wrongly. On a real card the hang ends after some seconds."""
    plain, store = source_of("thread_per_output", "conv2d"), "y[output] = sum;"
    spin = "for (long long start = clock64(); clock64() - start < 20'000'000'000;) {}"
    return {
        "crashing": plain.replace(store, "y[output + (1ll << 36)] = sum;"),
        "hanging": plain.replace(store, f"{spin} {store}"),
        "hasty": plain.replace("int channel = 0", "int channel = 1"),
    }
