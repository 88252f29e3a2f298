"""200 mixed jobs on one device: `python benchmarks/long_use.py [cpu|gpu]`. It fails on a wrong verdict."""

import runpy
import sys
import time
from pathlib import Path

from workbench.runner.pool import choose_device

JOBS = 200
TESTS = Path(__file__).resolve().parent.parent / "tests"


def main() -> None:
    sys.path.append(str(TESTS))
    mixture, device = runpy.run_path(str(TESTS / "long_use.py")), choose_device(sys.argv[1] if sys.argv[1:] else "auto")
    # One of each first, since the first of a kind loads modules that then stay.
    wrong = mixture["wrong_verdicts"](device, len(mixture["VERDICTS"]))
    before, start = mixture["holdings"](device), time.perf_counter()
    wrong += mixture["wrong_verdicts"](device, JOBS)
    print(f"{JOBS} jobs on the {device} in {time.perf_counter() - start:.0f} s. Wrong verdicts: {wrong}")
    print(f"before: {before}\nafter:  {mixture['holdings'](device)}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
