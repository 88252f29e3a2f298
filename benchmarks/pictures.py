"""How long a user waits for a picture on the emulator, at lesson sizes: `python benchmarks/pictures.py`."""

import os
import statistics
import tempfile
import time

from brief import is_brief

import workbench as wb

LAYER = {"batch": 16, "inputs": 100, "outputs": 64}


def show(label, seconds):
    print(f"{label:58} median {statistics.median(seconds):.2f}   worst {max(seconds):.2f}")


def timed(action, panel):
    start = time.perf_counter()
    action()
    panel.wait()
    assert "<img" in panel._explorer._canvas.value
    return time.perf_counter() - start


def edits(repeats, name, variant, tab, **sizes):
    panel = wb.panel(name, variant, tab=tab, device="cpu", **sizes)
    panel.run().wait()
    original, seconds = panel._source.editor.text, []
    for number in range(repeats):
        panel._source.show(f"{original}__device__ int edit{number};")
        seconds.append(timed(panel.run, panel))
    show(f"edit to picture: {name}, {variant}, {tab}", seconds)
    explorer = panel._explorer
    steps = [timed(lambda warp=warp: explorer._choose(tab, {"warp": warp}), panel) for warp in range(repeats)]
    show("  a step to the next warp", steps)


def crash_map(**sizes):
    panel = wb.panel("linear", "packed", device="cpu", **sizes)
    panel.run().wait()
    show(f"crash map, 16 x 4, round {sizes}", [timed(lambda: panel._explorer._choose("crash map"), panel)])


if __name__ == "__main__":
    brief = is_brief(__doc__)
    repeats = 2 if brief else 7
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORKBENCH_CACHE"] = os.environ["WORKBENCH_DATA"] = folder
        edits(repeats, "transpose", "shared_tile", "banks")
        edits(repeats, "sum", "divergent_tree", "divergence")
        edits(repeats, "matmul", "shared_tiles", "coalescing")
        edits(repeats, "linear", "naive", "coalescing", **LAYER)
        crash_map(**LAYER)
        if not brief:
            crash_map(batch=16, inputs=785, outputs=168)
            crash_map(batch=16, inputs=785, outputs=6000)
