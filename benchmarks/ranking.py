"""How well the time model knows the catalogue: every sound rung at every preset, against its time on an H100."""

import argparse
import time

import numpy as np

import workbench as wb
from workbench.analysis.recorded import recorded_time
from workbench.core.request import RunRequest
from workbench.ops.choosing import kernels_of
from workbench.ops.sizes import checked_values
from workbench.system.tables import aligned

CLOSE = 1.1


def chosen_ladders() -> list[wb.Operation]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LADDER", help="operations to rank; all of them if none is named")
    names = parser.parse_args().names or wb.operations
    if unknown := [name for name in names if name not in wb.operations]:
        parser.error(f"{unknown[0]!r} is not an operation. Choose from {', '.join(wb.operations)}.")
    return [wb.operations[name] for name in names]


def main() -> None:
    table, factors, losses, seconds, missing = (
        [("operation", "preset", "rungs", "error", "chosen / best")],
        [],
        [],
        [],
        0,
    )
    covered = []
    for operation in chosen_ladders():
        for label, preset in operation.presets.items():
            values, pairs = checked_values(operation, preset), []
            for each in kernels_of(operation):
                if not each.fault and (recorded := recorded_time(RunRequest(operation, each, values))):
                    start, guess = time.perf_counter(), wb.estimate(operation, each.name, card="H100", **values)
                    seconds.append(time.perf_counter() - start)
                    pairs += [(guess.us, recorded.median_us)] * bool(guess.us)
                    covered += [guess.low_us <= recorded.median_us <= guess.high_us] if guess.us else []
                    missing += not guess.us
            factors += (own := [max(pair) / min(pair) for pair in pairs])
            if len(pairs) > 1:
                losses.append(min(pairs)[1] / min(recorded for _, recorded in pairs))
                table.append((operation.name, label, str(len(pairs)), f"{np.median(own) - 1:.0%}", f"{losses[-1]:.2f}"))
    print(*aligned(table), sep="\n")
    print(f"{len(factors)} times, and {missing} with no estimate. Median error {np.median(factors) - 1:.0%}.")
    print(f"{np.mean(np.array(factors) <= 2):.0%} are within a factor of two, and {np.mean(covered):.0%} in the range.")
    print(f"The choice is within 10% of the best at {sum(each <= CLOSE for each in losses)} of {len(losses)} presets.")
    print(f"An estimate takes a median of {np.median(seconds):.1f} s, and at worst {max(seconds):.1f}.")


if __name__ == "__main__":
    main()
