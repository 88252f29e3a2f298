"""2,000 mixed jobs on one device: `python benchmarks/long_use.py [cpu|gpu]`. It fails on a wrong verdict or a leak."""

import argparse
import runpy
import sys
import tempfile
import time
from pathlib import Path

from workbench.runner.pool import choose_device

JOBS, ONE_OF_EACH = 2000, 12
TESTS = Path(__file__).resolve().parent.parent / "tests"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="auto")
    parser.add_argument("--brief", action="store_true", help="one job of each kind")
    options = parser.parse_args()
    sys.path.append(str(TESTS))
    mixture, device = runpy.run_path(str(TESTS / "long_use.py")), choose_device(options.device)
    jobs = ONE_OF_EACH if options.brief else JOBS
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        # One of each first, since the first of a kind loads modules that then stay.
        wrong = mixture["wrong_verdicts"](device, ONE_OF_EACH, with_longer=True)
        before, start = mixture["holdings"](device), time.perf_counter()
        wrong += mixture["wrong_verdicts"](device, jobs, with_longer=True)
        print(f"{jobs:,} jobs on the {device} in {time.perf_counter() - start:.0f} s. Wrong verdicts: {wrong}")
        after = mixture["holdings"](device)
    print(f"before: {before}\nafter:  {after}")
    sys.exit(bool(wrong) or any(after[name] > before[name] for name in after if "MiB" not in name))


if __name__ == "__main__":
    main()
