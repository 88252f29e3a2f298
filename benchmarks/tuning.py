"""How long the tuner and the example networks take, from an empty cache."""

import json
import os
import subprocess
import sys
import tempfile
import time

from brief import is_brief

from workbench.runner.pool import choose_device

ON_A_GPU = [["tune", "linear", "batch=16", "inputs=785", "outputs=6000"], ["train", "shapes"]]
ANYWHERE = [["train", "xor"], ["train", "xor", "--tune"]]
BRIEF = [["tune", "relu"]]


def main() -> None:
    commands = BRIEF if is_brief(__doc__) else ON_A_GPU * (choose_device("auto") == "gpu") + ANYWHERE
    for command in commands:
        with tempfile.TemporaryDirectory() as cache:
            for state in ("empty cache", "again"):
                start = time.perf_counter()
                printed = subprocess.check_output(
                    [sys.executable, "-m", "workbench", *command, "--json"], env=os.environ | {"WORKBENCH_CACHE": cache}
                )
                found = json.loads(printed)
                outcome = f"{len(found['rows'])} candidates, {found['best']}" if "best" in found else found["accuracy"]
                print(f"{' '.join(command)}, {state}: {time.perf_counter() - start:.1f} s; {outcome}")


if __name__ == "__main__":
    main()
