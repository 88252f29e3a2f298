"""What both devices do before they run a job: compile it, and check each launch."""

from workbench.compiler.arguments import parameter_offsets, typed_launch, typed_symbol
from workbench.compiler.kernel import Kernel, compile_kernel
from workbench.compiler.launch_checks import check_limits
from workbench.compiler.locations import files_in
from workbench.model.card import Card
from workbench.model.job import Job
from workbench.model.outcome import BoundLaunch, Outcome


def prepare(job: Job, card: Card, target: str, outcome: Outcome) -> tuple[Job, list[Kernel]]:
    """The job with every value typed, and each launch's kernel. Raises Rejected, and adds to `outcome`."""
    buffers, symbols = ({each.name: each for each in given} for given in (job.buffers, job.symbols))
    kernels, launches = [], []
    for launch in job.launches:
        kernel = compile_kernel(launch.program, launch.kernel, target)
        outcome.findings += [warning for warning in kernel.warnings if warning not in outcome.findings]
        launches.append(typed_launch(launch, kernel, buffers))
        symbols |= {name: typed_symbol(symbols[name], kernel) for name in kernel.symbols}
        kernels.append(kernel)
    for given, typed in zip((*job.buffers, *job.symbols), (*buffers.values(), *symbols.values()), strict=True):
        if given.untyped:
            outcome.converted[given.name] = typed.initial_array()
    for launch, kernel in zip(launches, kernels, strict=True):
        names = [each.name for each in kernel.parameters]
        arguments = tuple(zip(names, parameter_offsets(kernel), launch.args, strict=True))
        entries = {name: symbol.entry for name, symbol in kernel.symbols.items()}
        outcome.bound.append(
            BoundLaunch(
                kernel.name, kernel.entry, arguments, entries, kernel.text, tuple(files_in(kernel.ptx).values())
            )
        )
    for launch, kernel in zip(launches, kernels, strict=True):
        check_limits(launch, kernel, card)
    return Job(tuple(buffers.values()), tuple(launches), tuple(symbols.values())), kernels
