"""Launches. A kernel's first few are inspected: on the emulator as they run, and beside a card by replay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.backends.context import Error, Executed
from workbench.backends.plan import Plan
from workbench.compiler.arguments import element_dtype
from workbench.compiler.launch_checks import check_limits
from workbench.compiler.signature import Parameter
from workbench.core.finding import Finding, Rejected, has_error
from workbench.core.job import Argument, Dim3, Job, Launch, Pointer
from workbench.core.outcome import Outcome
from workbench.core.result import Run, with_evidence
from workbench.programs.report import ProgramLaunch
from workbench.programs.session.blame import blamed
from workbench.programs.session.calls import Failure
from workbench.programs.session.memory import Kind
from workbench.programs.session.modules import Function
from workbench.programs.session.replays import Replays
from workbench.programs.session.snapshots import Snapshot
from workbench.programs.session.streams import Stream
from workbench.programs.session.times import Times

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

_INSPECTED_WHOLE = 5e7
# For each kernel: about a second's inspection, and the launches that keep their arrays.
_EFFORT_TO_INSPECT, _MOST_KEPT = 3e8, 4
_MOST_KEPT_BYTES, _ALL_KEPT_BYTES, _ALWAYS_KEPT_BYTES = 128 << 20, 1 << 30, 1 << 20
_MOST_LISTED = 100_000
_QUEUEING_US = 3.0


@dataclass
class _History:
    """Of one kernel."""

    seen: set[object] = field(default_factory=set)
    effort: float = 0
    kept: int = 0
    run: Run | None = None


class Launching:
    def __init__(self, session: "Session") -> None:
        self._session, self._histories = session, defaultdict[Function, _History](_History)
        self._replays = Replays(session) if session.workspace.device == "gpu" else None
        self._kept_bytes, self._made, self._times = 0, 0, Times(session)
        self.launches: list[ProgramLaunch] = []

    def launch(
        self,
        function: Function,
        grid: Dim3,
        block: Dim3,
        shared: int,
        stream: int,
        values: Sequence[bytes],
        is_cooperative: bool = False,
    ) -> None:
        kernel, program = function.kernel, function.loaded.module.program
        arguments = tuple(self._argument(*pair) for pair in zip(kernel.parameters, values, strict=True))
        launch = Launch(program, kernel.name, grid, block, arguments, shared, is_cooperative=is_cooperative)
        try:
            self._check(function, launch)
        except Failure:
            self._list(function, launch, self._session.streams.default, None, "refused", None)
            raise
        self._session.streams.submit(stream, lambda on: self._perform(function, launch, on))

    def take_launches(self) -> list[ProgramLaunch]:
        """The launches, after which it inspects afresh, as for a notebook's next cell."""
        launches, self.launches, self._kept_bytes = self.launches, [], 0
        self._histories.clear()
        return launches

    def close(self) -> None:
        if self._replays:
            self._replays.close()

    def _argument(self, parameter: Parameter, raw: bytes) -> Argument:
        memory = self._session.memory
        if not parameter.is_pointer:
            if parameter.kind == "V":
                memory.mirror_all()
            return (
                np.frombuffer(raw, element_dtype(parameter))[0]
                if parameter.is_scalar and parameter.kind != "V"
                else np.void(raw)
            )
        address = int.from_bytes(raw, "little")
        if not (found := memory.locate(address)):
            return np.uint64(address)
        if parameter.kind in "PV":
            memory.mirror_all()
        found.is_mirrored, found.itemsize = True, parameter.element_bytes
        if found.kind is Kind.SYMBOL:
            return np.uint64(found.address + found.offset_of(address))
        return Pointer(found.key, found.offset_of(address))

    def _check(self, function: Function, launch: Launch) -> None:
        session = self._session
        try:
            check_limits(launch, function.kernel, session.device.card)
        except Rejected as rejection:
            most = session.modules.most_threads(function)
            lacks_registers = most < launch.threads_per_block <= min(1024, function.kernel.launch_bound or 1024)
            error = Error.LaunchOutOfResources if lacks_registers else Error.InvalidValue
            raise Failure(
                error, f"{function.name} is not launched. {rejection.findings[0].message}", "launch"
            ) from None
        if launch.shared > function.most_dynamic_shared:
            said = (
                f"{function.name} is not launched. It asks for {launch.shared:,} bytes of dynamic shared memory, "
                "and may have"
            )
            advice = "Raise that with cudaFuncSetAttribute and cudaFuncAttributeMaxDynamicSharedMemorySize."
            raise Failure(Error.InvalidValue, f"{said} {function.most_dynamic_shared:,}. {advice}", "launch")
        each = session.modules.resident_blocks(function, launch.threads_per_block, launch.shared)
        if launch.is_cooperative and launch.blocks > (most := each * session.device.card.multiprocessors):
            said = (
                f"{function.name} is not launched. Its {launch.blocks:,} blocks must all run at once, and {most:,} fit."
            )
            raise Failure(Error.CooperativeLaunchTooLarge, said, "launch")

    def _perform(self, function: Function, launch: Launch, stream: Stream) -> None:
        session, history = self._session, self._histories[function]
        if session.fault:
            return  # a card runs nothing after a fault
        self._made += 1
        session.on_stage(f"Launch {self._made:,}: {function.name}")
        key = (
            launch.grid,
            launch.block,
            launch.shared,
            *(each if isinstance(each, Pointer) else np.asarray(each).tobytes() for each in launch.args),
        )
        is_inspected = key not in history.seen and history.effort < _EFFORT_TO_INSPECT
        is_kept = is_inspected and history.kept < _MOST_KEPT and self._kept_bytes < _ALL_KEPT_BYTES
        history.seen |= {key} if is_inspected else set()
        watched = session.memory.push()
        snapshot = None
        if self._replays or (is_kept and session.settings.keeps_runs):
            snapshot = Snapshot(session, function, launch, _MOST_KEPT_BYTES if is_kept else _ALWAYS_KEPT_BYTES)
        is_wanted = not self._replays and (session.settings.keeps_runs or session.events.are_used)
        estimated_us = self._times.of(function, launch) if is_wanted else None
        plan = Plan(session.seconds, _INSPECTED_WHOLE * is_inspected, foresees=True)
        executed = self._execute(launch, plan, watched)
        if self._replays and snapshot and (executed.error or (is_inspected and snapshot.is_whole)):
            executed = self._replays.explained(function, snapshot, executed, is_kept)
        outcome = executed.outcome
        history.effort += max(outcome.effort, _EFFORT_TO_INSPECT / 30 * bool(self._replays)) * (
            is_inspected and not executed.is_repeat
        )
        for finding in outcome.findings:
            for each in blamed(session, function, launch, finding):
                session.add(each)
        if session.settings.keeps_runs and (is_kept or has_error(outcome.findings)):
            history.run = self._run_of(
                function, launch, outcome, snapshot.job if snapshot and snapshot.is_whole else None
            )
        history.kept += is_kept
        us = (executed.us or estimated_us) if outcome.completed else None
        status = "failed" if has_error(outcome.findings) else "passed"
        self._list(function, launch, stream, us, status, history.run, executed.is_repeat)
        session.streams.buffer_output(outcome.stdout)
        if outcome.completed:
            session.memory.pull(executed.changed)
        elif any(
            each.kind in ("timeout", "unsupported", "launch") and each.severity == "error" for each in outcome.findings
        ):
            raise Rejected  # nothing that the program would go on to print could be trusted
        else:
            session.fault = executed.error
        session.streams.host_us += _QUEUEING_US
        session.streams.enqueue(stream, us or 0, executed.footprints)

    def _execute(self, launch: Launch, plan: Plan, watched: Sequence[str]) -> Executed:
        try:
            return self._session.context.execute(launch, plan, watched, self._session.streams.are_several)
        except Rejected as rejection:  # the worker was stopped, or lost
            for each in rejection.findings:
                self._session.add(replace(each, file=self._session.site.file, line=self._session.site.line))
            self._session.fault = Error.LaunchTimeout
            raise Rejected from None

    def _run_of(self, function: Function, launch: Launch, outcome: Outcome, job: Job | None) -> Run:
        nbytes = sum(each.nbytes for each in job.buffers) if job else 0
        self._kept_bytes += nbytes
        findings: list[Finding] = sorted(outcome.findings, key=lambda each: each.severity)
        is_shifted = any(each.line != number for number, each in enumerate(function.loaded.source.origins, start=1))
        run = Run(
            self._session.workspace.device,
            findings,
            notes=["Lines here are numbered as under The code, and not as in the program's files."] * is_shifted,
            inspected=outcome.inspected,
            counters=outcome.inspection.counters,
            stdout=outcome.stdout,
        )
        return with_evidence(
            run,
            job=job,
            source=launch.program.text,
            launches=[launch],
            nbytes=nbytes,
            inspection=outcome.inspection if outcome.inspection.trace else None,
            can_be_emulated=job is not None,
        )

    def _list(
        self,
        function: Function,
        launch: Launch,
        stream: Stream,
        us: float | None,
        status: str,
        run: Run | None,
        is_repeat: bool = False,
    ) -> None:
        session = self._session
        if len(self.launches) >= _MOST_LISTED:
            session.notes[f"Only the first {_MOST_LISTED:,} launches are listed."] = None
            return
        shape = launch.grid, launch.block, launch.shared, stream.number
        self.launches.append(
            ProgramLaunch(function.name, session.site.file, session.site.line, *shape, us, status, is_repeat, run)
        )
        session.settings.on_launch(self.launches[-1])
