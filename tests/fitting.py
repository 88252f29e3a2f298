"""Compiles launches for a card that is only described, and holds them against its limits."""

import functools
import re
from dataclasses import replace

from mock_driver.images import assemble_with_cuda_12

from workbench.backends.gpu.ptx import for_driver
from workbench.compiler.front_end import nearest_architecture
from workbench.compiler.kernel import compile_module
from workbench.compiler.launch_checks import check_limits
from workbench.compiler.source.text import declared_kernels


def check_fit(launches, card):
    """Raises Rejected where a launch does not compile for the card, or needs more than it has."""
    by_program = {}
    for each in launches:
        name = each.kernel or next(iter(declared_kernels(each.program.text)))
        by_program.setdefault(each.program.module_key, []).append(replace(each, kernel=name))
    for own in by_program.values():
        names, architecture = sorted({each.kernel for each in own}), nearest_architecture(card)
        is_known = architecture == card.architecture
        module = compile_module(own[0].program, names, f"{'sm' if is_known else 'compute'}_{architecture}")
        for each in own:
            kernel = module.kernels[each.kernel]
            check_limits(each, kernel if is_known else _as_the_driver_assembles(kernel, card), card)


def _as_the_driver_assembles(kernel, card):
    report = re.search(rf"'{re.escape(kernel.entry)}'.*?Used (\d+) registers([^\n]*)", _log(kernel.ptx, card), re.S)
    shared = re.search(r"(\d+) bytes smem", report[2])
    return replace(kernel, registers=int(report[1]), static_shared_bytes=int(shared[1]) if shared else 0)


@functools.lru_cache(4)
def _log(ptx, card):
    assembled = assemble_with_cuda_12(for_driver(ptx, card, (12, 0))[:-1].decode(), card)
    assert not assembled.returncode, assembled.stderr
    return assembled.stderr
