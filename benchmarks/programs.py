"""Seconds from an edit of a whole program to the end of `workbench exec`, on the emulator."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

CASES = Path(__file__).parent.parent / "tests" / "programs" / "cases"


def seconds_for(name: str, folder: Path) -> float:
    """A new kernel in the text defeats every cache but that of the runtime."""
    edited, text = folder / name, (CASES / name).read_text()
    unique = f"__global__ void edit_{uuid.uuid4().hex}() {{}}\n"
    edited.write_text(text.replace("__global__", f"{unique}__global__", 1) if name.endswith(".py") else text + unique)
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "workbench", "exec", edited, "--device", "cpu"], check=True, capture_output=True
    )
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true", help="one run of each, and not the median of five")
    runs = 1 if parser.parse_args().brief else 5
    with tempfile.TemporaryDirectory() as folder:
        for name in ("vector_add.cu", "many_launches.cu", "pycuda_plain.py"):
            print(f"{name:20} {statistics.median(seconds_for(name, Path(folder)) for _ in range(runs)):5.1f} s")


if __name__ == "__main__":
    main()
