"""Builds kernels for the card, and loads them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from workbench.backends.context import Error
from workbench.backends.gpu.drivers.base import Driver, DriverFailed, Function, Module
from workbench.backends.gpu.ptx import for_driver, source_line
from workbench.compiler import cache
from workbench.compiler.base import Compiler
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.front_end import nearest_architecture
from workbench.compiler.kernel import Kernel
from workbench.compiler.nvcc import entry_in, find_nvcc
from workbench.core.card import Card
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Program
from workbench.core.setup import Build, Setup


class Builder:
    """It needs no context, so any process may fill the cache with it."""

    def __init__(self, card: Card, setup: Setup, has_context: bool = True) -> None:
        self.card, self.setup = card, setup
        self._nvcc: Compiler | None = None
        if setup.build is Build.NVCC:
            from workbench.backends.gpu.source_module import Nvcc

            self._nvcc = Nvcc(find_nvcc() or "nvcc", has_context)
        self.target = f"{'sm' if setup.build is Build.CUBIN else 'compute'}_{nearest_architecture(card)}"
        """What the front end compiles for. With nvcc at hand it only reads signatures."""

    def by_module(self, kernels: Sequence[Kernel]) -> list[list[Kernel]]:
        """Group one program's kernels by module. The front end's code holds just one instance of a template."""
        groups: dict[str | None, list[Kernel]] = {}
        for each in kernels:
            groups.setdefault(each.name if "<" in each.name and not self._nvcc else None, []).append(each)
        return list(groups.values())

    def image(self, program: Program, kernels: Sequence[Kernel]) -> bytes:
        """What the driver is given for these kernels."""
        if not self._nvcc:
            return kernels[0].cubin if self.setup.build is Build.CUBIN else self.portable(kernels[0].ptx)
        program, names = replace(program, text=kernels[0].text), sorted({k.name for k in kernels if "<" in k.name})
        target = f"sm_{self.card.architecture}"
        if not (built := cache.cached(self._nvcc, program, target, names, self._nvcc.compile)).succeeded:
            raise Rejected(*findings_in(built.log, program.text, failed=True))
        return built.cubin

    def portable(self, ptx: str) -> bytes:
        return for_driver(ptx, self.card, self.setup.cuda)

    def load(self, driver: Driver, program: Program, kernels: Sequence[Kernel]) -> tuple[Module, bytes]:
        """A fresh module that holds these kernels, so that its variables have their initial values, and its image."""
        image = self.image(program, kernels)
        try:
            return driver.load(image), image
        except DriverFailed as failure:
            if failure.error is Error.MemoryAllocation:
                raise
            raise Rejected(self.refusal(failure, image)) from None

    def refusal(self, failure: DriverFailed, image: bytes) -> Finding:
        """What to say where the driver will not load an image."""
        said = re.search(r"line (\d+); (?:error|fatal) *: (.*)|(?:error|fatal) *: (.*)", str(failure))
        if not said:
            words = str(failure).partition("\n")[0]
            return Finding(
                "compile", 'The driver, of CUDA {}.{}, cannot load the kernel: "{}".'.format(*self.setup.cuda, words)
            )
        card = "{} (compute capability {}.{})".format(self.card.name, *self.card.capability)
        message = f"The driver cannot assemble this for {card}: {(said[2] or said[3]).strip().rstrip('.')}."
        return Finding("compile", message, line=source_line(image, int(said[1])) if said[1] else None)


def function_in(module: Module, image: bytes, kernel: Kernel) -> tuple[Kernel, Function]:
    """The kernel with the entry, registers and shared memory that it has in this module, and its function."""
    if not (function := module.function(entry := entry_in(image, kernel.entry))):
        message = f"The compiler keeps {kernel.name} private to its file. Take it out of its unnamed namespace."
        raise Rejected(Finding("compile", message))
    built = replace(kernel, entry=entry, registers=function.registers, static_shared_bytes=function.static_shared_bytes)
    return built, function
