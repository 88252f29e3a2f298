"""Launches with their times on an H100. `python timed_cases.py FILE` measures those of a file again, on a GPU."""

import json
import sys
from pathlib import Path

import numpy as np

import workbench as wb

FOLDER = Path(__file__).with_name("times")


def cases_in(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def argument(rng, kind, dtype, count, *bounds):
    makers = {
        "scalar": lambda: np.dtype(dtype).type(count),
        "out": lambda: wb.empty(count, dtype),
        "zeros": lambda: np.zeros(count, dtype),
        "ints": lambda: rng.integers(*bounds, count, dtype=dtype),
        "unit": lambda: rng.random(count, np.float32).astype(dtype, copy=False),
        "rand": lambda: rng.standard_normal(count, np.float32).astype(dtype, copy=False),
    }
    return makers[kind]()


def launch_of(case):
    """Its source, and the keywords for wb.launch or wb.estimate."""
    rng = np.random.default_rng(0)
    keywords = {name: case[name] for name in ("grid", "block", "defines")}
    source = (FOLDER / "kernels" / f"{case['kernel']}.cu").read_text()
    return source, keywords | {"args": [argument(rng, *each) for each in case["args"]]}


if __name__ == "__main__":
    cases = json.loads((path := Path(sys.argv[1])).read_text())
    for case in cases:
        source, keywords = launch_of(case)
        run = wb.launch(source, **keywords, device="gpu", inspect=False)
        assert run.timing, (case["name"], run)
        case["us"] = round(run.timing.median_us, 1)
    path.write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
