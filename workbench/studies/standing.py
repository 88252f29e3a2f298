"""Where a run's time stands among the other variants, the library and the card's ceilings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.model.run import Run
from workbench.model.timing import Timing
from workbench.ops.choosing import kernels_of
from workbench.ops.operation import listed
from workbench.ops.problem import subject_of
from workbench.ops.sizes import bytes_moved, flops_of
from workbench.studies.ladder import Rung
from workbench.studies.peers import Ceilings, ceilings, library_time
from workbench.studies.recorded import recorded_time
from workbench.studies.results import Results


@dataclass(frozen=True)
class Standing:
    rungs: Sequence[Rung]
    current: str | None
    flops: int
    nbytes: int
    ceilings: Ceilings | None
    library: Rung | None = None
    numpy: Timing | None = None


def own_timing(run: Run) -> tuple[Timing | None, bool]:
    """The run's time, or else the one that may stand in for it, and whether it is that."""
    subject = subject_of(run)
    if run.timing or not subject or subject.edited or run.device == "gpu" or run.status == "failed":
        return run.timing, False
    return recorded_time(subject.operation, subject.variant, subject.values), True


def work_of(run: Run) -> tuple[int, int]:
    """FLOPs, and the least bytes that must move. A kernel of one's own has its counted FLOPs and its buffers' bytes."""
    if subject := subject_of(run):
        return flops_of(subject.operation, subject.values), bytes_moved(subject.operation, subject.values)
    counters = run._inspection and run._inspection.counters
    return counters.flops * counters.blocks_launched // counters.blocks_counted if counters else 0, run._bytes


def standing_of(
    what: Run | Results, measure: bool, earlier: Sequence[Rung] = (), numpy: Timing | None = None
) -> Standing:
    """`earlier` holds variants that were measured at the same sizes. `measure` allows the peers to be timed now."""
    if isinstance(what, Results) and not what._varied:
        operation, values, rungs, current, numpy = what._operation, what._fixed, what._rungs, None, what._numpy
    elif not isinstance(what, Run):
        raise ValueError("This picture is of a Run, or of what wb.compare returned.")
    elif subject := subject_of(what):
        operation, values, current = subject.operation, subject.values, subject.variant.name
        timing, recorded = own_timing(what)
        label = listed(subject.variant) + ", edited" * subject.edited
        rungs = [Rung(current, label, what, subject.edited, timing if recorded else None)]
        if what.device == "cpu":
            earlier = [
                Rung(v.name, listed(v), None, recorded=recorded_time(operation, v, values))
                for v in kernels_of(operation)
            ]
        rungs += [each for each in earlier if each.timing and each.label != label]
        order = [each.name for each in operation.variants]
        rungs.sort(key=lambda each: (order.index(each.name), each.edited))
        # The original of an edited kernel stays for comparison, under a name that the headline ignores.
        rungs = [each if each.label == label else replace(each, name=f"other {each.name}") for each in rungs]
    else:
        name = what._launches[0].kernel or "" if what._launches else "the kernel"
        return Standing([Rung(name, name, what)], name, *work_of(what), ceilings(what.device, measure))
    timing, recorded = library_time(operation, values, what.device, measure)
    library = Rung("library", "PyTorch's library", Run("gpu", timing=timing), recorded=timing if recorded else None)
    work = flops_of(operation, values), bytes_moved(operation, values)
    return Standing(rungs, current, *work, ceilings(what.device, measure), library if timing else None, numpy)
