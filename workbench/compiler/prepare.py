"""What happens to a job before any backend sees it: it is compiled, and its arguments are typed."""

import itertools
from dataclasses import replace

from workbench.compiler.arguments import format_in_bits, read_as_bytes, typed_launch, typed_symbol
from workbench.compiler.kernel import Kernel, compile_kernel
from workbench.compiler.locations import files_in
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Job, Pointer
from workbench.core.outcome import BoundLaunch, Outcome


def prepare(job: Job, target: str) -> tuple[Job, list[Kernel], Outcome]:
    """Compile a job and type its values. Gives the typed job, each launch's kernel, and what is known so far.

    Raises Rejected.
    """
    buffers, symbols = ({each.name: each for each in given} for given in (job.buffers, job.symbols))
    kernels, launches, bound, warnings = [], [], [], list[Finding]()
    try:
        for launch in job.launches:
            kernels.append(kernel := compile_kernel(launch.program, launch.kernel, target))
            warnings += [each for each in kernel.warnings if each not in warnings]
            launches.append(replace(typed_launch(launch, kernel, buffers), kernel=kernel.name))
            symbols |= {name: typed_symbol(symbols[name], kernel) for name in kernel.symbols}
    except Rejected as rejection:
        raise Rejected(*warnings, *rejection.findings) from None
    pairs = zip((*job.buffers, *job.symbols), (*buffers.values(), *symbols.values()), strict=True)
    converted = {given.name: typed.initial_array() for given, typed in pairs if given.untyped}
    for launch, kernel in zip(launches, kernels, strict=True):
        files, given = tuple(files_in(kernel.ptx).values()), zip(kernel.parameters, launch.args, strict=True)
        arguments = tuple((each.name, each.alignment, value) for each, value in given)
        entries = {name: symbol.entry for name, symbol in kernel.symbols.items()}
        is_dynamic = ".extern .shared" in kernel.ptx
        bound.append(BoundLaunch(kernel.name, kernel.entry, arguments, entries, kernel.text, files, is_dynamic))
    typed_job = Job(tuple(buffers.values()), tuple(launches), tuple(symbols.values()))
    pointed = [
        (parameter, buffers[value.buffer])
        for launch, kernel in zip(launches, kernels, strict=True)
        for parameter, value in zip(kernel.parameters, launch.args, strict=True)
        if isinstance(value, Pointer)
    ]
    notes = list(filter(None, itertools.starmap(read_as_bytes, pointed)))
    as_bits = {buffer.name: form for parameter, buffer in pointed if (form := format_in_bits(parameter, buffer))}
    return typed_job, kernels, Outcome(warnings, notes=notes, converted=converted, as_bits=as_bits, bound=bound)
