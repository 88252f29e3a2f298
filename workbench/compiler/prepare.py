"""What both devices do before they run a job: compile it, and check each launch."""

from workbench.compiler.arguments import check_arguments
from workbench.compiler.kernel import Kernel, compile_kernel
from workbench.compiler.limits import check_limits
from workbench.model.card import Card
from workbench.model.finding import Finding
from workbench.model.job import Job


def prepare(job: Job, card: Card, target: str, warnings: list[Finding]) -> list[Kernel]:
    """The kernel of each launch. Raises Rejected, and adds the compiler's warnings to the given list."""
    kernels = []
    for launch in job.launches:
        kernel = compile_kernel(launch.program, launch.kernel, target)
        warnings += [warning for warning in kernel.warnings if warning not in warnings]
        check_arguments(job, launch, kernel)
        check_limits(launch, kernel, card)
        kernels.append(kernel)
    return kernels
