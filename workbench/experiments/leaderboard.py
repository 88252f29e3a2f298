"""Where a run's time stands among the other variants, the library and the card's ceilings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.analysis.estimates import estimate_of, known_estimate
from workbench.analysis.inspection import inspection_of
from workbench.analysis.peers import Ceilings, ceilings, library_time
from workbench.analysis.recorded import recorded_time
from workbench.analysis.speed import own_timing, work_of
from workbench.core.operation import listed, traits_of
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence, timed_request
from workbench.core.timing import Timing
from workbench.experiments.ladder import Rung, rung_of
from workbench.experiments.results import Results, record_of
from workbench.ops.choosing import kernels_of
from workbench.ops.sizes import bytes_moved, flops_of


@dataclass(frozen=True)
class Leaderboard:
    rungs: Sequence[Rung]
    current: Rung | None
    flops: int
    nbytes: int
    ceilings: Ceilings | None
    library: Rung | None = None
    numpy: Timing | None = None


def leaderboard_of(
    what: Run | Results, measure: bool, earlier: Sequence[Rung] = (), numpy: Timing | None = None
) -> Leaderboard:
    """Rank a run or a comparison, with the `earlier` times at its sizes. `measure` times the peers now."""
    if isinstance(what, Run) and what.ok and not own_timing(what)[0]:
        estimate_of(what)
    if isinstance(what, Run) and measure and not work_of(what)[0]:
        inspection_of(what)  # for its FLOPs
    if isinstance(what, Results) and not (compared := record_of(what)).varied:
        operation = compared.operation
        values = compared.fixed
        rungs = compared.rungs
        current = None
        numpy = compared.numpy
    elif not isinstance(what, Run):
        raise ValueError("This picture is of a Run, or of what wb.compare returned.")
    elif request := timed_request(what):
        operation, values, current = request.operation, request.values, rung_of(replace(request, rule=None), what)
        if what.device == "cpu":
            earlier = [
                Rung(
                    each.name,
                    listed(each),
                    None,
                    recorded=recorded_time(RunRequest(operation, traits_of(each).original or each, values)),
                )
                for each in kernels_of(operation)
            ] + [each for each in earlier if each.estimate]
        # The original of an edited kernel stays, for comparison.
        rungs = [current, *(each for each in earlier if each.us and each.label != current.label)]
        order = [each.name for each in operation.variants]
        rungs.sort(key=lambda each: (order.index(each.name), each.edited))
    else:
        name = evidence(what).launches[0].kernel or "" if evidence(what).launches else "the kernel"
        guess = None if what.timing else known_estimate(what)
        own = Rung(name, name, what, estimate=guess if guess and guess.us else None)
        return Leaderboard([own], own, *work_of(what), ceilings(what.device, measure))
    timing, recorded = library_time(operation, values, what.device, measure)
    library = Rung("library", "PyTorch's library", Run("gpu", timing=timing), recorded=timing if recorded else None)
    work = flops_of(operation, values), bytes_moved(operation, values)
    if not work[0] and (counted := [work_of(each.run) for each in rungs if each.run and each.run.ok]):
        work = min(counted)
    return Leaderboard(rungs, current, *work, ceilings(what.device, measure), library if timing else None, numpy)
