"""Seconds for an estimate of a kernel that has not been compiled before, at one grid and at about ten times it."""

import argparse
import statistics
import time
import uuid

import workbench as wb
from workbench.ops.choosing import find_variant
from workbench.ops.sources import text_of
from workbench.system.tables import aligned

CUBE = {"m": 4096, "n": 4096, "k": 4096}
# Each with the size that multiplies its grid.
CASES = [
    ("add", "scalar", {"n": 1 << 24}, "n"),
    ("sum", "warp_shuffle", {"n": 1 << 24}, "n"),
    ("transpose", "shared_tile", {"rows": 4096, "cols": 4096}, "rows"),
    ("linear", "tiled", {"batch": 256, "inputs": 785, "outputs": 6000}, "batch"),
    *(("matmul", each, CUBE, "m") for each in ("coalesced", "shared_tiles", "double_buffered", "tensor_cores")),
]


def seconds_for(operation: str, variant: str, sizes: dict[str, int]) -> float:
    source = f"{text_of(find_variant(wb.operations[operation], variant))}\n// {uuid.uuid4()}\n"
    start = time.perf_counter()
    guess = wb.estimate(operation, variant, source=source, **sizes)
    assert guess.us, guess
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true", help="only the first two kernels")
    cases = CASES[:2] if parser.parse_args().brief else CASES
    rows = [
        (f"{name} {variant}", *(seconds_for(name, variant, sizes | {grows: sizes[grows] * times}) for times in (1, 10)))
        for name, variant, sizes, grows in cases
    ]
    rows += [(f.__name__, *(f(row[at] for row in rows) for at in (1, 2))) for f in (statistics.median, max)]
    print(*aligned([("", "grid", "ten times it"), *((n, f"{a:.1f}", f"{b:.1f}") for n, a, b in rows)]), sep="\n")


if __name__ == "__main__":
    main()
