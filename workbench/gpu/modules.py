"""Compiles source for the card, with PyCUDA's SourceModule where there is an nvcc."""

import contextlib
import io
import shutil
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pycuda.driver as cuda
from pycuda.compiler import SourceModule
from pycuda.compiler import compile as compile_to_cubin

from workbench.compiler import cache, nvrtc
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.kernel import Kernel
from workbench.compiler.text import instantiations
from workbench.compiler.toolkit import find_nvcc, nvcc_identity
from workbench.model.card import Card
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Job, Launch, Program


class Loader:
    def __init__(self, card: Card) -> None:
        self._card = card
        self._nvcc = find_nvcc()

    @property
    def notes(self) -> list[str]:
        return [] if self._nvcc else ["nvcc was not found, so NVRTC compiled this kernel instead of SourceModule."]

    @property
    def nvrtc_target(self) -> str:
        """With nvcc at hand NVRTC only reads signatures, for which the nearest architecture it knows will do."""
        if not self._nvcc:
            return f"sm_{self._card.architecture}"
        return f"compute_{nvrtc.nearest_architecture(self._card)}"

    def module_key(self, program: Program, kernel: Kernel) -> object:
        """Launches with equal keys share a module. NVRTC's cubin holds just one instance of a template."""
        instance = kernel.name if "<" in kernel.name and not self._nvcc else None
        return program.text, *program.defines.items(), instance

    def load(self, program: Program, kernels: list[Kernel]) -> tuple[Any, bytes]:
        """A fresh module that holds these kernels, so that its variables have their initial values, and its cubin."""
        if not self._nvcc:
            return _load_nvrtc_cubin(kernels[0].cubin), kernels[0].cubin
        text, key = self._for_nvcc(program, kernels)
        if cubin := cache.load(key):
            return cuda.module_from_buffer(cubin), cubin
        module, cubin = self._compiled_by(SourceModule, text, program)
        cache.store(key, cubin)
        return module, cubin

    def compile_ahead(self, job: Job, kernels: list[Kernel]) -> None:
        """Fills the cache for `load`. It needs no context, so any process may do it."""
        for launch, kernel in zip(job.launches, kernels, strict=True) if self._nvcc else ():
            text, key = self._for_nvcc(launch.program, sharing_a_module(job, kernels, launch, kernel))
            if not cache.load(key):
                cache.store(key, self._compiled_by(compile_to_cubin, text, launch.program)[1])

    def _for_nvcc(self, program: Program, kernels: list[Kernel]) -> tuple[str, str]:
        """The text, and its key in the cache."""
        instances = instantiations(kernel.name for kernel in kernels)
        return kernels[0].text + instances, cache.key_for(program, nvcc_identity(), self._card.architecture, instances)

    def _compiled_by(self, compiler: Callable[..., Any], text: str, program: Program) -> tuple[Any, bytes]:
        # nvcc splits an option at its commas, unless they are in quotes.
        options = [
            f'-I"{each[2:]}"' if each.startswith("-I") and "," in each else each
            for each in nvrtc.source_options(program)
        ]
        target = nvrtc.specialised(f"sm_{self._card.architecture}", program)
        settings = {"nvcc": self._nvcc, "arch": target, "options": options}
        # SourceModule drops its cubin unless told to keep its files, which it puts in a temporary folder.
        outer = tempfile.tempdir
        folder = tempfile.tempdir = tempfile.mkdtemp()
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                result = compiler(program.with_macros(text), keep=True, no_extern_c=True, cache_dir=False, **settings)
            return result, next(Path(folder).glob("*/kernel.cubin")).read_bytes()
        except cuda.CompileError as error:
            raise Rejected(*findings_in(f"{error.stdout}\n{error.stderr}", text, failed=True)) from None
        finally:
            tempfile.tempdir = outer
            shutil.rmtree(folder, ignore_errors=True)


def sharing_a_module(job: Job, kernels: list[Kernel], launch: Launch, kernel: Kernel) -> list[Kernel]:
    """The launch's own kernel comes first."""
    return [kernel, *(k for each, k in zip(job.launches, kernels, strict=True) if each.program == launch.program)]


def _load_nvrtc_cubin(cubin: bytes) -> Any:
    try:
        return cuda.module_from_buffer(cubin)
    except cuda.Error as error:
        message = (
            f"The driver cannot load code from NVRTC {nvrtc.version()[0]} ({error}). "
            "Install the CUDA toolkit that matches the driver, so that its nvcc is used."
        )
        raise Rejected(Finding("compile", message)) from None
