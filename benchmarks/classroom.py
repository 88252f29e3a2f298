"""Thirty users press Run at once on one card. Each is a process of its own, as on a hub, with an edit of its own."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import workbench as wb

USERS, ROUNDS = 30, 3
SIZES = {"batch": 16, "inputs": 785, "outputs": 6000}


def user() -> None:
    """Answers each line with the wait for a verdict, and the kernel's time."""
    source = next(each for each in wb.operations["linear"].variants if each.name == "tiled").source.read_text()
    for line in sys.stdin:
        start = time.perf_counter()
        run = wb.run("linear", "tiled", source=f"{source}// {os.getpid()} {line}", device="gpu", **SIZES)
        print(json.dumps([time.perf_counter() - start, run.timing.median_us]), flush=True)


def press_run(users: list[subprocess.Popen[str]]) -> list[list[float]]:
    for each in users:
        print(time.time(), file=each.stdin, flush=True)
    return [json.loads(each.stdout.readline()) for each in users]


def report(label: str, users: list[subprocess.Popen[str]], rounds: int) -> None:
    waits, times = zip(*(each for _ in range(rounds) for each in press_run(users)), strict=True)
    print(
        f"{label}: a verdict after {statistics.median(waits):.1f} s, at worst {max(waits):.1f}; "
        f"the kernel takes {statistics.median(times):.1f} µs, from {min(times):.1f} to {max(times):.1f}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environments = [os.environ | {"WORKBENCH_CACHE": f"{folder}/{number}"} for number in range(USERS)]
        users = [subprocess.Popen([sys.executable, __file__, "user"], env=each, **pipes) for each in environments]
        report(f"{USERS} users, their first run", users, 1)
        report(f"{USERS} users", users, ROUNDS)
        report("one user", users[:1], ROUNDS)
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader"]
        print(f"The card's memory in use: {subprocess.check_output(query, text=True).strip()}")
        for each in users:
            each.communicate()


if __name__ == "__main__":
    user() if sys.argv[1:] else main()
