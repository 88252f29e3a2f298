"""Loads kernels on the card: from nvcc where there is one, and else from NVRTC's cubin."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pycuda.driver as cuda

from workbench.backends.gpu.source_module import Nvcc
from workbench.compiler import cache, nvrtc
from workbench.compiler.base import Compiler
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.kernel import Kernel
from workbench.compiler.nvcc import entry_in, find_nvcc
from workbench.core.card import Card
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Program


class ModuleLoader:
    def __init__(self, card: Card, has_context: bool = True) -> None:
        self._target = f"sm_{card.architecture}"
        self._nvcc: Compiler | None = Nvcc(path, has_context) if (path := find_nvcc()) else None
        self.notes = [] if path else ["nvcc was not found, so NVRTC compiled this kernel instead of SourceModule."]
        # With nvcc at hand NVRTC only reads signatures, for which the nearest architecture it knows will do.
        self.nvrtc_target = f"compute_{nvrtc.nearest_architecture(card)}" if path else self._target

    def by_module(self, kernels: Sequence[Kernel]) -> list[list[Kernel]]:
        """Group one program's kernels by module. NVRTC's cubin holds just one instance of a template."""
        groups: dict[str | None, list[Kernel]] = {}
        for each in kernels:
            groups.setdefault(each.name if "<" in each.name and not self._nvcc else None, []).append(each)
        return list(groups.values())

    def cubin(self, program: Program, kernels: Sequence[Kernel]) -> bytes:
        """The machine code of these kernels. It needs no context, so any process may fill the cache with it."""
        if not self._nvcc:
            return kernels[0].cubin
        program, names = replace(program, text=kernels[0].text), sorted({k.name for k in kernels if "<" in k.name})
        if not (built := cache.cached(self._nvcc, program, self._target, names, self._nvcc.compile)).succeeded:
            raise Rejected(*findings_in(built.log, program.text, failed=True))
        return built.cubin

    def load(self, program: Program, kernels: Sequence[Kernel]) -> tuple[Any, bytes]:
        """A fresh module that holds these kernels, so that its variables have their initial values, and its cubin."""
        cubin = self.cubin(program, kernels)
        try:
            return cuda.module_from_buffer(cubin), cubin
        except cuda.Error as error:
            if self._nvcc:
                raise
            message = (
                f"The driver cannot load code from NVRTC {nvrtc.version()[0]} ({error}). "
                "Install the CUDA toolkit that matches the driver, so that its nvcc is used."
            )
            raise Rejected(Finding("compile", message)) from None


def function_in(module: Any, cubin: bytes, kernel: Kernel) -> tuple[Kernel, Any]:
    """The kernel with the entry, registers and shared memory that it has in this module, and its function."""
    try:
        function = module.get_function(entry := entry_in(cubin, kernel.entry))
    except cuda.LogicError:
        message = f"nvcc keeps {kernel.name} private to its file. Take it out of its unnamed namespace."
        raise Rejected(Finding("compile", message)) from None
    built = replace(kernel, entry=entry, registers=function.num_regs, static_shared_bytes=function.shared_size_bytes)
    return built, function
