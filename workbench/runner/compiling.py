"""Compiles for the GPU in a worker that has no context, so that many can do it at once."""

from collections.abc import Callable

from workbench.compiler.prepare import prepare
from workbench.model.card import Card
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Job
from workbench.model.outcome import Outcome, Progress


class Compiler:
    def compile_for(self, card: Card, job: Job, report: Callable[[Progress], None]) -> list[Finding]:
        """Leaves the job's modules in the cache, or says why it cannot be launched."""
        from workbench.gpu.modules import Loader

        report(Progress("Compiling"))
        loader = Loader(card)
        try:
            loader.compile_ahead(*prepare(job, card, loader.nvrtc_target, Outcome()))
        except Rejected as rejection:
            return list(rejection.findings)
        return []
