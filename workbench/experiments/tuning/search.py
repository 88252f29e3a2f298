"""`wb.tune`: every candidate is verified, then timed, and whatever it does is charged to it alone."""

import contextlib
import math
import queue
import random
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workbench.analysis.estimates import model_identity
from workbench.core.finding import Breakdown, Rejected, cause_of, lost_worker
from workbench.core.operation import Operation
from workbench.core.request import RunRequest
from workbench.core.result import Refusal, Run
from workbench.experiments.trials import checked, estimated, smaller_for
from workbench.experiments.tuning.cache import TuningCache
from workbench.experiments.tuning.candidates import (
    Sources,
    candidate_label,
    candidates_of,
    digest_of,
    implausible,
    is_own,
    own_candidates,
)
from workbench.experiments.tuning.tuning import CLEAR_LOSS, Entry, Tuning, tuning_progress
from workbench.experiments.tuning.verdicts import CandidateResult, one_line
from workbench.ops.catalogue import operation_for
from workbench.ops.fitting import refusal_on
from workbench.ops.jobs import build_job
from workbench.ops.own.checking import unchecked_notes
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.ladder import ladder_of
from workbench.ops.problem import Problem
from workbench.ops.sizes import flops_of, with_derived
from workbench.ops.sources import is_shipped
from workbench.runner.execution import DEFAULT_SECONDS, Options
from workbench.runner.host import Host
from workbench.runner.pool import card_of, choose_device, gpu_setup, missing_gpu
from workbench.runner.worker import SECONDS_TO_PREPARE
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor
from workbench.system.status_line import StatusLine
from workbench.system.threads import ThreadPool, as_done

_MOST_WORKERS = 8
# A candidate's time limit: these seconds, and one more for so many operations.
_PATIENCE = {"gpu": (2.0, 1e10), "cpu": (5.0, 2e6)}


def tune(
    operation: Any,
    variants: str | Sequence[str] | None = None,
    *,
    sources: Sources | None = None,
    budget: float | None = None,
    cache: bool = True,
    seed: int = 0,
    device: str = "auto",
    timeout: float | None = None,
    **sizes: Any,
) -> Tuning:
    """Finds the fastest right kernel at one shape, among the variants, their parameters and your `sources`."""
    if ladder := ladder_of(operation, sizes, sources):
        operation, sources, sizes = ladder.operation(), None, dict(ladder.asked)
    found, sizes = operation_for(operation, sizes)
    search = Search(found, variants, sources, sizes, device, budget, cache, seed, timeout)
    with (
        StatusLine() as line,
        contextlib.suppress(KeyboardInterrupt),
        contextlib.closing(search.run(ProgressMonitor())) as steps,
    ):
        for entry in steps:
            done = "{} of {}".format(*tuning_progress(search.tuning))
            line.show(f"{done}. {candidate_label(entry.candidate)}: {entry.result.verdict}")
    return search.tuning


class Search:
    def __init__(
        self,
        operation: Operation,
        variants: str | Sequence[str] | None,
        sources: Sources | None,
        sizes: Mapping[str, object],
        device: str,
        budget: float | None = None,
        cache: bool = True,
        seed: int = 0,
        timeout: float | None = None,
    ) -> None:
        if budget is not None and not (isinstance(budget, int | float) and budget > 0):
            raise ValueError(f"budget must be a positive number of seconds, not {budget!r}.")
        forbidden = 0
        if isinstance(operation, OwnKernel):
            own, forbidden = own_candidates(operation, variants, sizes)
            self._candidates = [replace(each, source=_text_in(sources, each.variant.name)) for each in own]
        else:
            self._candidates = candidates_of(operation, variants, sources, sizes)
        operation, values = self._candidates[0].operation, self._candidates[0].values
        with_derived(operation, values)
        self._problem, self._device = Problem(operation, values, seed), choose_device(device)
        self._budget, self._reads_cache, self._is_patient = budget or math.inf, cache, timeout is not None
        base, rate = _PATIENCE[self._device]
        usual = min(DEFAULT_SECONDS[self._device], math.ceil(base + flops_of(operation, values) / rate - 0.5))
        usual = DEFAULT_SECONDS[self._device] / 2 if isinstance(operation, OwnKernel) else usual  # its work is unknown
        self._seconds = Options(timeout=timeout).timeout or usual
        self._card_lock, self._best_us = threading.Lock(), math.inf
        self.tuning = Tuning(operation, values, self._device, len(self._candidates))
        self.tuning.notes += [f"The rule forbids {forbidden} more, which were not tried."] * bool(forbidden)

    def run(self, monitor: ProgressMonitor) -> Generator[Entry, None, None]:
        """Adds each entry to `tuning` as it is known."""
        deadline, waiting = time.monotonic() + self._budget, dict.fromkeys(self._candidates)

        def ended(candidate: RunRequest, result: CandidateResult, cached: bool = False) -> Entry:
            del waiting[candidate]
            self._best_us = min(self._best_us, result.us or math.inf)
            self.tuning._entries.append(Entry(candidate, result, cached))
            return self.tuning._entries[-1]

        yield from (ended(*each) for each in list(self._ruled_out()))
        if waiting:
            cache = TuningCache(self._problem, self._device)
            yield from (ended(*each, cached=True) for each in self._cached(cache, list(waiting)).items())
            order = [each for each in waiting if not is_own(each)]
            own = [each for each in waiting if is_own(each)]
            # In a new order each time, or one that hangs would use up every budget before the next had its turn.
            order += random.sample(own, len(own))
            with contextlib.closing(self._tried(order, deadline, monitor)) as runs:
                for each, run in runs:
                    result = CandidateResult.of(run, self._seconds)
                    if result.verdict == "timed out" and self._device == "cpu" and is_shipped(each.variant):
                        reason = f"too slow to emulate in {self._seconds:g} s. A larger timeout= would wait for it"
                        result = replace(result, verdict="skipped", reason=reason)
                    unchecked = unchecked_notes(run)
                    self.tuning.notes += [each for each in unchecked if each not in self.tuning.notes]
                    if _would_recur(run) and not unchecked:
                        cache.add(digest_of(each), result)
                    yield ended(each, result)
            self.tuning.notes += cache.notes
        self.tuning.complete = not waiting
        if any(self._smaller(each.candidate) for each in self.tuning._entries if each.result.us):
            self.tuning.notes.append("These sizes are too large to emulate, so results were checked at smaller ones.")
        if waiting:
            self.tuning.notes.append(f"The budget of {self._budget:g} s ran out. Tune again to go on from here.")
        yield from (ended(each, CandidateResult("skipped", "the time budget ran out first")) for each in list(waiting))

    def _cached(self, cache: TuningCache, candidates: list[RunRequest]) -> dict[RunRequest, CandidateResult]:
        """The verdicts that still hold. Estimates are never ranked against those of another model or card."""
        stored = ((each, cache.results.get(digest_of(each))) for each in candidates if self._reads_cache)
        known = {
            each: result
            for each, result in stored
            if result and (result.verdict not in ("timed out", "skipped") or result.seconds >= self._seconds)
        }
        models = {each.model for each in known.values() if each.verdict == "estimated"}
        if models == {""} and len(known) == len(candidates):
            self.tuning.notes.append("These are an earlier release's rougher estimates. cache=False makes them again.")
            return known
        return {each: r for each, r in known.items() if r.verdict != "estimated" or r.model == model_identity()}

    def _smaller(self, candidate: RunRequest) -> RunRequest | None:
        return smaller_for(self._problem, candidate, self._device, self._is_patient)

    def _ruled_out(self) -> Iterator[tuple[RunRequest, CandidateResult]]:
        able, no_card = [], missing_gpu() if self._device == "gpu" else None
        for each in self._candidates:
            try:
                refusal = (
                    Refusal(no_card)
                    if no_card
                    else refusal_on(self._device, self._smaller(each) or each, self._is_patient)
                )
            except ValueError as error:
                refusal = Refusal(str(error))  # a description that fails for some parameters costs only those
            if refusal:
                yield each, CandidateResult("refused", one_line(refusal.text))
            else:
                able.append(each)
        yield from ((each, CandidateResult("skipped", why)) for each, why in implausible(able, card_of(self._device)))

    def _tried(
        self, candidates: list[RunRequest], deadline: float, monitor: ProgressMonitor
    ) -> Generator[tuple[RunRequest, Run], None, None]:
        """Run the candidates. Several workers compile or emulate at once; a card runs one at a time."""
        if not candidates:
            return
        monitor.announce("Making inputs")
        pool = ThreadPool(_MOST_WORKERS)
        with contextlib.ExitStack() as stack:
            card, idle = stack.enter_context(Workspace(self._device, pool.monitor)), queue.SimpleQueue[Workspace]()
            for _ in range(pool.size):
                idle.put(stack.enter_context(Workspace("cpu", pool.monitor)))
            if not all(map(self._smaller, candidates)):
                self._problem.keep_in(card)
                _ = isinstance(self._problem.operation, OwnKernel) or self._problem.expected

            def tried(candidate: RunRequest) -> tuple[RunRequest, Run]:
                own = idle.get()
                try:
                    return candidate, self._try(candidate, own, card)
                finally:
                    idle.put(own)

            with pool:
                for each in as_done([pool.submit(tried, each) for each in candidates], monitor, deadline):
                    yield each.result()

    def _try(self, candidate: RunRequest, own: Workspace, card: Workspace) -> Run:
        if self._device == "cpu":
            return self._confirmed(candidate, own)
        try:
            job = build_job(replace(candidate, card=card_of("gpu")))
            own.call(SECONDS_TO_PREPARE, Host.compile_ahead, job, card_of("gpu"), gpu_setup())
        except Rejected as rejection:
            # If this worker is lost, the card's worker compiles.
            if not lost_worker(*rejection.findings):
                return Run("gpu", list(rejection.findings))
        with self._card_lock:
            return self._confirmed(candidate, card)

    def _confirmed(self, candidate: RunRequest, workspace: Workspace) -> Run:
        """Run a candidate, and again in a new worker if its failure may be another's doing."""
        run = self._once(candidate, workspace)
        kinds = {each.kind for each in run.findings if each.severity == "error"}
        is_doubtful = self._device == "gpu" and kinds & {"mismatch", "crash"} and not candidate.variant.fault
        if is_doubtful or lost_worker(*run.findings):
            workspace.replace_worker()
            run = self._once(candidate, workspace)
        return run

    def _once(self, candidate: RunRequest, workspace: Workspace) -> Run:

        options = Options(timeout=self._seconds, give_up_us=CLEAR_LOSS * self._best_us)
        run = checked(self._problem, workspace, candidate, options, is_patient=self._is_patient)
        run = estimated(self._problem, workspace, candidate, run)
        if self._device == "gpu" and not run.ok and not candidate.variant.fault:
            workspace.replace_worker()  # it may have written anywhere
        return run


def _text_in(sources: Sources | None, name: str) -> str | None:
    return text if isinstance(text := (sources or {}).get(name), str) else None


def _would_recur(run: Run) -> bool:
    """Whether a verdict is worth caching: not if a limit, the card's memory or the worker caused it."""
    return not (
        run.reason or any(isinstance(cause_of(each), Breakdown) or each.kind == "launch" for each in run.findings)
    )
