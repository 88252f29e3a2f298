"""Records what each case prints on a real card, built by nvcc or run by the real PyCUDA: `python record.py FILE`."""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CASES = sorted(each for each in Path(__file__).with_name("cases").iterdir() if each.suffix in (".cu", ".py"))


def recorded(case):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-W", "ignore", case] if case.suffix == ".py" else [Path(folder, "program")]
        if case.suffix == ".cu":
            libraries = ["-lcublas"] * ("cublas" in case.read_text())
            subprocess.run(["nvcc", "-w", "-arch=native", case, *libraries, "-o", *command], check=True)
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    printed = re.sub(r"\*\*\* compiler output in .*\n", "", done.stdout)  # PyCUDA's own, with a temporary path
    # As a shell reports a signal.
    return {"stdout": printed, "exit_code": done.returncode if done.returncode >= 0 else 128 - done.returncode}


if __name__ == "__main__":
    with ThreadPoolExecutor(8) as pool:
        results = dict(zip((each.name for each in CASES), pool.map(recorded, CASES), strict=True))
    Path(sys.argv[1]).write_text(json.dumps(results, indent=1) + "\n")
