"""Records a set on a GPU that has ncu and compute-sanitizer: `PYTHONPATH=tests python tests/agreement/record.py SET`.

Each launch is exported as a PyCUDA script, so that the two tools see nothing of the workbench.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from agreement.cases import counters, faults, hopper, results

import workbench as wb

SETS = {"breadth": {"results": results, "faults": faults, "counters": counters}, "hopper": {"hopper": hopper}}
FOLDER = Path(__file__).parent / sys.argv[1]
METRICS = {
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": "global_load_requests",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": "global_load_sectors",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum": "global_store_requests",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum": "global_store_sectors",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum": "shared_load_wavefronts",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum": "shared_store_wavefronts",
}


def record(case, group, scripts, arrays):
    source = (FOLDER / "kernels" / f"{case.name}.cu").read_text()
    args = case.args(np.random.default_rng(zlib.crc32(case.name.encode())))
    geometry = {"grid": case.grid, "block": case.block, "shared": case.shared}
    run = wb.launch(source, args=args, include_dirs=[FOLDER / "kernels"], device="gpu", inspect=False, **geometry)
    if not (run.ok or case.fault):
        print(f"Left out: {case.name} {run}", file=sys.stderr)
        return None
    run.export(scripts / f"{case.name}.py")
    roles, maps = [], {}
    for position, (before, after) in enumerate(zip(args, run.arrays, strict=True)):
        if tensor := getattr(before, "tensor", None):
            (before,), maps[position] = before.values, {"box": tensor.box[::-1], "swizzle": tensor.span}
        roles.append("scalar" if after is None else "array" if isinstance(before, np.ndarray) else "unwritten")
        arrays[f"{case.name}/before{position}"] = np.zeros_like(after) if roles[-1] == "unwritten" else before
        if after is not None and not case.fault:
            arrays[f"{case.name}/after{position}"] = after
    lines = [number for number, text in enumerate(source.splitlines(), start=1) if "// fault" in text]
    return {
        "name": case.name,
        "group": group,
        **geometry,
        "args": roles,
        **({"maps": maps} if maps else {}),
        "tolerance": case.tolerance,
        "stdout": run.stdout,
        "fault": case.fault and {"kind": case.fault, "lines": lines, "severity": case.severity},
    }


def sanitize(script):
    """The lines that each of compute-sanitizer's tools reports."""
    reported = {}
    for tool in ("memcheck", "racecheck", "initcheck", "synccheck"):
        said = subprocess.run(
            ["compute-sanitizer", "--tool", tool, sys.executable, script], capture_output=True, text=True
        )
        if lines := re.findall(r"^=+ .*kernel\.cu:(\d+)", said.stdout, re.MULTILINE):
            reported[tool] = sorted(set(map(int, lines)))
    return reported


def profile(scripts):
    runner = "import runpy, sys\nfor script in sys.argv[1:]: runpy.run_path(script)"
    options = ["--csv", "--print-units=base", "--clock-control=none", f"--metrics={','.join(METRICS)}"]
    said = subprocess.check_output(["ncu", *options, sys.executable, "-c", runner, *scripts], text=True)
    counted = [{} for _ in scripts]
    for row in csv.DictReader(said[said.index('"ID"') :].splitlines()):
        counted[int(row["ID"])][METRICS[row["Metric Name"]]] = int(row["Metric Value"].replace(",", ""))
    return counted


def main():
    arrays, cases = {}, []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(8) as pool:
        scripts = Path(folder)
        for group, module in SETS[FOLDER.name].items():
            cases += filter(None, pool.map(lambda case, to=group: record(case, to, scripts, arrays), module.CASES))
        save(cases, arrays)
        suspects = [case for case in cases if case["group"] == "faults" or case["fault"]]
        counted = [case for case in cases if case["group"] == "counters"]
        for case, said in zip(
            suspects, pool.map(sanitize, (scripts / f"{c['name']}.py" for c in suspects)), strict=True
        ):
            case["sanitizer"] = said
        save(cases, arrays)
        for case, counts in zip(
            counted, counted and profile([scripts / f"{c['name']}.py" for c in counted]), strict=True
        ):
            case["counters"] = counts
    save(cases, arrays)


def save(cases, arrays):
    (FOLDER / "cases.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
    np.savez_compressed(FOLDER / "arrays.npz", **dict(sorted(arrays.items())))


if __name__ == "__main__":
    main()
