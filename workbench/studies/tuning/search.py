"""`wb.tune`: every candidate is verified, then timed, and whatever it does is charged to it alone."""

import contextlib
import copy
import math
import os
import queue
import random
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from workbench.model.finding import Rejected
from workbench.model.run import Run
from workbench.ops.catalogue import find_operation
from workbench.ops.fitting import refusal_on
from workbench.ops.operation import Operation
from workbench.ops.problem import Problem
from workbench.ops.sizes import flops_of, with_derived
from workbench.runner.execution import DEFAULT_SECONDS, Options
from workbench.runner.pool import card_of, choose_device, missing_gpu
from workbench.runner.watch import Watch
from workbench.runner.worker import SECONDS_TO_PREPARE
from workbench.runner.workspace import Workspace
from workbench.studies.progress import ProgressLine
from workbench.studies.tuning.candidates import Candidate, Sources, candidates_of, implausible
from workbench.studies.tuning.store import Store
from workbench.studies.tuning.tuning import CLEAR_LOSS, Entry, Tuning
from workbench.studies.tuning.verdicts import Ending, one_line

_MOST_WORKERS = 8
_POLL_SECONDS = 0.05
# A candidate's time limit: these seconds, and one more for so many operations.
_PATIENCE = {"gpu": (2.0, 1e10), "cpu": (5.0, 2e6)}


def tune(
    operation: str | Operation,
    variants: str | Sequence[str] | None = None,
    *,
    sources: Sources | None = None,
    budget: float | None = None,
    cache: bool = True,
    seed: int = 0,
    device: str = "auto",
    timeout: float | None = None,
    **sizes: int | Iterable[int],
) -> Tuning:
    """Finds the fastest right kernel at one shape, among the variants, their parameters and your `sources`."""
    search = Search(find_operation(operation), variants, sources, sizes, device, budget, cache, seed, timeout)
    with (
        ProgressLine() as line,
        contextlib.suppress(KeyboardInterrupt),
        contextlib.closing(search.run(Watch())) as steps,
    ):
        for entry in steps:
            done = f"{len(search.tuning._entries)} of {search.tuning._total}"
            line.show(f"{done}. {entry.candidate.label}: {entry.ending.verdict}")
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
        self._candidates = candidates_of(operation, variants, sources, sizes)
        operation, values = self._candidates[0].operation, self._candidates[0].values
        with_derived(operation, values)
        self._problem, self._device = Problem(operation, values, seed), choose_device(device)
        self._budget, self._reads_cache, self._is_patient = budget or math.inf, cache, timeout is not None
        base, rate = _PATIENCE[self._device]
        usual = min(DEFAULT_SECONDS[self._device], math.ceil(base + flops_of(operation, values) / rate - 0.5))
        self._seconds = Options(timeout=timeout).timeout or usual
        self._card_lock, self._best_us = threading.Lock(), math.inf
        self.tuning = Tuning(operation, values, self._device, len(self._candidates))

    def run(self, watch: Watch) -> Generator[Entry, None, None]:
        """Adds each entry to `tuning` as it is known."""
        deadline, waiting = time.monotonic() + self._budget, dict.fromkeys(self._candidates)

        def ended(candidate: Candidate, ending: Ending, cached: bool = False) -> Entry:
            del waiting[candidate]
            self._best_us = min(self._best_us, ending.us or math.inf)
            self.tuning._entries.append(Entry(candidate, ending, cached))
            return self.tuning._entries[-1]

        yield from (ended(*each) for each in list(self._ruled_out()))
        if waiting:
            store = Store(self._problem, self._device)
            self.tuning.notes = store.notes
            for each in list(waiting) if self._reads_cache else ():
                known = store.endings.get(each.digest)
                if known and (known.verdict not in ("timed out", "skipped") or known.seconds >= self._seconds):
                    yield ended(each, known, cached=True)
            order = [each for each in waiting if not each.is_own]
            own = [each for each in waiting if each.is_own]
            # In a new order each time, or one that hangs would use up every budget before the next had its turn.
            order += random.sample(own, len(own))
            with contextlib.closing(self._tried(order, deadline, watch)) as runs:
                for each, run in runs:
                    ending = Ending.of(run, self._seconds)
                    if ending.verdict == "timed out" and self._device == "cpu" and each.variant._is_shipped:
                        reason = f"too slow to emulate in {self._seconds:g} s. A larger timeout= would wait for it"
                        ending = replace(ending, verdict="skipped", reason=reason)
                    if _would_recur(run):
                        store.add(each.digest, ending)
                    yield ended(each, ending)
        self.tuning.complete = not waiting
        if waiting:
            self.tuning.notes.append(f"The budget of {self._budget:g} s ran out. Tune again to go on from here.")
        yield from (ended(each, Ending("skipped", "the time budget ran out first")) for each in list(waiting))

    def _ruled_out(self) -> Iterator[tuple[Candidate, Ending]]:
        able, no_card = [], missing_gpu() if self._device == "gpu" else None
        for each in self._candidates:
            try:
                reason = no_card or refusal_on(
                    self._device, each.operation, each.variant, each.values, self._is_patient
                )
            except ValueError as error:
                reason = str(error)  # a description that fails for some parameters costs only those
            if reason:
                yield each, Ending("refused", one_line(reason.removeprefix(f"{each.variant.name} ")))
            else:
                able.append(each)
        yield from ((each, Ending("skipped", why)) for each, why in implausible(able, card_of(self._device)))

    def _tried(
        self, candidates: list[Candidate], deadline: float, watch: Watch
    ) -> Generator[tuple[Candidate, Run], None, None]:
        """Several workers compile, or emulate, at once. A card runs one candidate at a time."""
        if not candidates:
            return
        watch.announce("Making inputs")
        pending, own, results = iter(candidates), Watch(), queue.SimpleQueue[tuple[Candidate, Run] | Exception]()

        def work() -> None:
            try:
                with Workspace("cpu", own) as workspace:
                    for each in pending:
                        results.put((each, self._try(each, workspace, card)))
            except Exception as error:
                results.put(error)

        with Workspace(self._device, own) as card:
            self._problem.keep_in(card)
            _ = self._problem.expected
            count = min(len(candidates), os.cpu_count() or 1, _MOST_WORKERS)
            threads = [threading.Thread(target=work, daemon=True) for _ in range(count)]
            try:
                for thread in threads:
                    thread.start()
                left = len(candidates)
                while left and time.monotonic() < deadline:
                    watch.check()
                    with contextlib.suppress(queue.Empty):
                        if isinstance(result := results.get(timeout=_POLL_SECONDS), Exception):
                            raise result
                        left -= 1
                        yield result
            finally:
                own.stop.set()
                for thread in filter(threading.Thread.is_alive, threads):
                    thread.join()

    def _try(self, candidate: Candidate, own: Workspace, card: Workspace) -> Run:
        if self._device == "cpu":
            return self._confirmed(candidate, own)
        # If this worker is lost, the card's worker compiles.
        try:
            findings = own.call("compile_for", SECONDS_TO_PREPARE, card=card_of("gpu"), job=candidate.outline)
        except Rejected as rejection:
            findings = [each for each in rejection.findings if not each._lost]
        if findings:
            return Run("gpu", findings)
        with self._card_lock:
            return self._confirmed(candidate, card)

    def _confirmed(self, candidate: Candidate, workspace: Workspace) -> Run:
        """A failure that may be another's doing counts only if it happens again in a new worker."""
        run = self._once(candidate, workspace)
        kinds = {each.kind for each in run.findings if each.severity == "error"}
        is_doubtful = self._device == "gpu" and kinds & {"mismatch", "crash"} and not candidate.variant.fault
        if is_doubtful or any(each._lost for each in run.findings):
            workspace.replace_worker()
            run = self._once(candidate, workspace)
        return run._without_arrays()

    def _once(self, candidate: Candidate, workspace: Workspace) -> Run:
        problem = copy.copy(self._problem)
        problem.values = candidate.values
        options = Options(timeout=self._seconds, give_up_us=CLEAR_LOSS * self._best_us)
        run = problem.run(workspace, candidate.variant.name, None, options)
        if self._device == "gpu" and not run.ok and not candidate.variant.fault:
            workspace.replace_worker()  # it may have written anywhere
        return run


def _would_recur(run: Run) -> bool:
    """Not where the cause is a limit that can be raised, the card's free memory, or the worker."""
    return not (run.reason or any(each._lost or each._is_limit or each.kind == "launch" for each in run.findings))
