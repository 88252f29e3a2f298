"""How long a user waits, in seconds: `python benchmarks/latency.py`."""

import os
import statistics
import tempfile
import time

import workbench as wb
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.choosing import resolve
from workbench.ops.sizes import checked_values
from workbench.ops.sources import text_of
from workbench.runner.pool import find_gpu

REPEATS = 7
# A person reads the result before pressing Run again, and meanwhile the spare worker starts.
READING_SECONDS = 2


def timed(status: str, variant: str, device: str, edit: bool = False, **sizes: int) -> float:
    source = text_of(resolve(LINEAR, variant, checked_values(LINEAR, sizes)).variant) + (
        f"// {time.time()}" if edit else ""
    )
    start = time.perf_counter()
    run = wb.run("linear", variant, source=source, device=device, **sizes)
    assert run.status == status, run
    return time.perf_counter() - start


def show(label: str, seconds: list[float]) -> None:
    print(f"{label:62} median {statistics.median(seconds):.2f}   worst {max(seconds):.2f}")


def on_the_gpu() -> None:
    timed("passed", "packed", "gpu", inputs=788)
    time.sleep(READING_SECONDS)
    for variant, sizes in (("tiled", {"inputs": 13, "outputs": 50}), ("packed", {"inputs": 788})):
        times = [timed("passed", variant, "gpu", edit=True, **sizes) for _ in range(REPEATS)]
        show(f"GPU: edit to verdict, {variant} {sizes}", times)
    show("GPU: the usual run at 788", [timed("passed", "packed", "gpu", inputs=788) for _ in range(REPEATS)])
    crashes, after = [], []
    for _ in range(REPEATS):
        time.sleep(READING_SECONDS)
        crashes.append(timed("failed", "packed", "gpu", inputs=785))
        after.append(timed("passed", "packed", "gpu", inputs=788))
    show("GPU: the crash at 785 and its diagnosis", crashes)
    show("GPU: the run at 788 straight after the crash", after)


def on_the_cpu() -> None:
    show("CPU: the 785 diagnosis, with a new worker and an empty cache", [timed("failed", "packed", "cpu")])
    show("CPU: the 785 diagnosis after an edit", [timed("failed", "packed", "cpu", edit=True) for _ in range(REPEATS)])
    show("CPU: the run at 788", [timed("passed", "packed", "cpu", inputs=788) for _ in range(3)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_CACHE"]:
        on_the_cpu()
        if not isinstance(card := find_gpu(), str):
            print(card.name)
            on_the_gpu()
