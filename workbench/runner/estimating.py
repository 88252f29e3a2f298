"""A job becomes an estimate. The emulator samples it in a worker, which is sent only the arrays that steer it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from workbench.compiler.kernel import Kernel
from workbench.compiler.launch_checks import check_limits
from workbench.compiler.prepare import prepare
from workbench.compiler.resources import Resources, resources_of
from workbench.core.card import EMULATED_TARGET, WARP
from workbench.core.estimate import Estimate
from workbench.core.finding import Rejected
from workbench.core.job import Array, Job
from workbench.core.profile import Profile
from workbench.core.time_model import card_name, estimate_of_workloads
from workbench.core.workload import Workload
from workbench.runner.host import Host
from workbench.runner.workspace import Workspace

SECONDS = 20.0
_ALWAYS_SENT_BYTES = 1 << 16


def estimate_job(
    workspace: Workspace,
    job: Job,
    profile: Profile,
    contents_of: Callable[[str], Array | None] | None = None,
    seconds: float | None = None,
    kernels: Sequence[Kernel] = (),
) -> Estimate:
    """`contents_of` makes a buffer's contents, for a job that has none. `kernels` are its own, if they are compiled."""
    seconds = seconds or SECONDS
    held = {each.name: each for each in job.buffers}
    small = {name for name, each in held.items() if each.nbytes <= _ALWAYS_SENT_BYTES or each.pointers or each.untyped}
    sent = {name: each.contents for name, each in held.items() if name in small and each.contents is not None}
    withheld = {name for name, each in held.items() if name not in sent and (contents_of or each.contents is not None)}
    while True:
        # An array that a workspace kept is still mapped, but its file may have gone.
        buffers = tuple(
            replace(each, contents=np.asarray(sent[name]) if name in sent else None, unwritten=None)
            for name, each in held.items()
        )
        try:
            found = workspace.call(
                seconds + 10, _sample, replace(job, buffers=buffers), withheld, profile, seconds, kernels
            )
        except Rejected as rejection:
            first = next(each for each in rejection.findings if each.severity == "error")
            return Estimate(card_name(profile), reason=str(first), findings=list(rejection.findings))
        if not isinstance(found, str):
            return estimate_of_workloads(found, profile)
        withheld.remove(found)
        contents = held[found].contents
        if (contents := contents_of(found) if contents is None and contents_of else contents) is not None:
            sent[found] = contents


def _sample(
    host: Host, job: Job, withheld: Collection[str], profile: Profile, seconds: float, kernels: Sequence[Kernel]
) -> list[Workload] | str:
    """Run in the worker. Gives the name of a buffer instead, if it needs its contents."""
    from workbench.backends.emulator.metering.sampler import ContentsNeeded, Sampler

    card = profile.card
    if kernels:
        job = replace(
            job,
            launches=tuple(
                replace(e, args=tuple(np.uint64(0) if a is None else a for a in e.args)) for e in job.launches
            ),
        )
        resources = [
            Resources(
                card,
                -(-launch.threads_per_block // WARP),
                each.registers,
                each.static_shared_bytes + launch.shared,
                0,
                0,
            )
            for launch, each in zip(job.launches, kernels, strict=True)
        ]
    else:
        job, kernels, _ = host.compile(prepare, job, f"sm_{EMULATED_TARGET}")
        resources = [host.compile(resources_of, each, card) for each in job.launches]
        for launch, kernel, own in zip(job.launches, kernels, resources, strict=True):
            check_limits(launch, replace(kernel, registers=own.registers), card)
    try:
        return Sampler(job, withheld, profile, seconds, host.report).workloads(kernels, resources)
    except ContentsNeeded as needed:
        return str(needed.args[0])
