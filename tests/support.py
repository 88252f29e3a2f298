from pathlib import Path

import pytest

import workbench as wb
from workbench.ops.choosing import find_variant, resolve
from workbench.ops.sizes import checked_values
from workbench.ops.sources import text_of

ROOT = Path(__file__).resolve().parent.parent
SMALL = {"batch": 3, "inputs": 20, "outputs": 40}


def errors(run):
    return [(finding.kind, finding.line) for finding in run.findings if finding.severity == "error"]


def assert_found(run, kind, line, words, severity="error"):
    """Among the findings is this one, on any line if that is None."""
    alike = [each for each in run.findings if (each.kind, each.severity) == (kind, severity)]
    assert any(words in each.message and line in (None, each.line) for each in alike), run.findings


def line_of(source, fragment):
    (line,) = [number for number, text in enumerate(source.splitlines(), start=1) if fragment in text]
    return line


def source_of(variant, operation="linear"):
    return text_of(find_variant(wb.operations[operation], variant))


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


def request_for(operation, variant, **sizes):
    operation = wb.operations[operation]
    return resolve(operation, variant, checked_values(operation, sizes))


def sampled(cases, kind):
    """Parameters for a test. The quick suite takes the first case of each `kind(case)`; the rest are slow."""
    first = {kind(each): each for each in reversed(list(cases))}
    return [
        pytest.param(
            *(each if isinstance(each, tuple) else [each]), marks=[pytest.mark.slow] * (first[kind(each)] != each)
        )
        for each in cases
    ]
