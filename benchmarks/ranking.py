"""How well the tuner's estimates on the emulator rank the catalogue's rungs, against times recorded on an H100.

It takes every preset that the emulator does not refuse, and every sound rung with its usual parameters.
"""

import argparse

import numpy as np

import workbench as wb
from workbench.analysis.recorded import recorded_time
from workbench.backends.plan import Plan
from workbench.core.card import H100
from workbench.core.request import RunRequest
from workbench.core.time_model import TIME_MODEL, LaunchCounts
from workbench.ops.choosing import kernels_of
from workbench.ops.fitting import refusal_on
from workbench.ops.jobs import build_job
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.replay import emulate_apart
from workbench.system.tables import aligned

FEWEST_RUNGS = 3
CLOSE = 1.1
SAMPLE = Plan(seconds=60, inspection=5e7, needs_results=False)


def ranks(values: list[float]) -> list[float]:
    """Equal values share the mean of their ranks."""
    return [sum(other < each for other in values) + (values.count(each) - 1) / 2 for each in values]


def spearman(first: list[float], second: list[float]) -> float:
    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def estimate(problem: Problem, variant: wb.Variant) -> float | None:
    """From the blocks that the tuner counts. It runs the others only to check the results, so they are left out."""
    job = build_job(RunRequest(problem.operation, variant, problem.values), problem.contents)
    if not (counted := emulate_apart(job, SAMPLE).inspection).counters:
        return None
    pairs = zip(job.launches, counted.by_launch, strict=True)
    counts = [LaunchCounts(launch.blocks, launch.threads_per_block, counters) for launch, counters in pairs]
    return TIME_MODEL.estimate(counts, sum(each.data_bytes for each in job.buffers), H100).us


def times_at(operation: wb.Operation, values: dict[str, int]) -> tuple[list[float], list[float]]:
    """The estimated and the recorded, from the lowest estimate up."""
    rungs = [
        each
        for each in kernels_of(operation)
        if not (each.fault or refusal_on("cpu", RunRequest(operation, each, values), is_patient=False))
    ]
    if len(rungs) < FEWEST_RUNGS:
        return [], []
    problem = Problem(operation, values)
    pairs = sorted(
        (estimated, recorded_time(RunRequest(operation, each, values)).median_us)
        for each in rungs
        if (estimated := estimate(problem, each))
    )
    return [estimated for estimated, _ in pairs], [recorded for _, recorded in pairs]


def chosen_ladders() -> list[wb.Operation]:
    ladders = {name: each for name, each in wb.operations.items() if len(kernels_of(each)) >= FEWEST_RUNGS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LADDER", help="operations to rank; all of them if none is named")
    names = parser.parse_args().names or ladders
    if unknown := [name for name in names if name not in ladders]:
        parser.error(f"{unknown[0]!r} is not an operation with {FEWEST_RUNGS} rungs. Choose from {', '.join(ladders)}.")
    return [ladders[name] for name in names]


def main() -> None:
    table, correlations, losses = [("operation", "preset", "rungs", "Spearman", "chosen / best")], [], []
    for operation in chosen_ladders():
        for label, preset in operation.presets.items():
            estimated, recorded = times_at(operation, checked_values(operation, preset))
            if len(estimated) >= FEWEST_RUNGS:
                correlations.append(spearman(estimated, recorded))
                losses.append(recorded[0] / min(recorded))
                table.append(
                    (operation.name, label, str(len(recorded)), f"{correlations[-1]:.2f}", f"{losses[-1]:.2f}")
                )
    print(*aligned(table), sep="\n")
    low, median, high = np.percentile(correlations, (25, 50, 75), method="weibull")
    print(
        f"{len(correlations)} shapes. Spearman's correlation: median {median:.2f}, quartiles {low:.2f} and {high:.2f}."
    )
    print(
        f"The choice is within 10% of the best at {sum(each <= CLOSE for each in losses)}; at worst {max(losses):.2f}."
    )


if __name__ == "__main__":
    main()
