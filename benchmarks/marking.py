"""Marks 200 different answers to vector_add, from an empty cache. One in ten never ends."""

import collections
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from brief import is_brief

from workbench.course.exercises.lookup import find_assignment

SUM = "if (i < n) c[i] = a[i] + b[i];"
BODIES = [
    *[SUM] * 4,
    "if (i == 0) for (int j = 0; j < n; ++j) c[j] = a[j] + b[j];",
    "c[i] = a[i] + b[i];",
    "if (i < n) c[i] = a[i] - b[i];",
    "if (threadIdx.x < n) c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];",
    "if (i < n) c[i] = a[i] + b[i]",
    'while (n) printf("%d", i);',
]


def main() -> None:
    students = len(BODIES) if is_brief(__doc__) else 200
    solution = find_assignment("vector_add").files["solution.cu"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(students):
            (own := folder / "in" / f"student{number}").mkdir(parents=True)
            (own / "vector_add.cu").write_text(f"// {number}\n{solution.replace(SUM, BODIES[number % len(BODIES)])}")
        command, start = [sys.executable, "-m", "workbench", "grade", "in", "--seed=0"], time.perf_counter()
        subprocess.run(
            command, cwd=folder, env=os.environ | {"WORKBENCH_CACHE": name}, check=True, stdout=subprocess.DEVNULL
        )
        scores = collections.Counter(
            row["score"] for row in csv.DictReader((folder / "marks.csv").read_text().splitlines())
        )
    print(
        f"{students} answers in {time.perf_counter() - start:.0f} s on {os.cpu_count()} cores. Scores: {dict(scores)}"
    )


if __name__ == "__main__":
    main()
