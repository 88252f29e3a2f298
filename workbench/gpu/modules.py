"""Compiles source for the card, with PyCUDA's SourceModule where there is an nvcc."""

import contextlib
import io
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import pycuda.driver as cuda
from pycuda.compiler import SourceModule

from workbench.compiler import cache, nvrtc
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.kernel import Kernel
from workbench.compiler.text import instantiations
from workbench.compiler.toolkit import find_nvcc
from workbench.model.card import Card
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Program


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
        return f"compute_{min(nvrtc.architectures(), key=lambda each: abs(each - self._card.architecture))}"

    def module_key(self, program: Program, kernel: Kernel) -> object:
        """Launches with equal keys share a module. NVRTC's cubin holds just one instance of a template."""
        instance = kernel.name if "<" in kernel.name and not self._nvcc else None
        return program.text, *program.defines.items(), instance

    def load(self, program: Program, kernels: list[Kernel]) -> tuple[Any, bytes]:
        """A fresh module that holds these kernels, so that its variables have their initial values, and its cubin."""
        if not self._nvcc:
            return _load_nvrtc_cubin(kernels[0].cubin), kernels[0].cubin
        instances = instantiations(kernel.name for kernel in kernels)
        installed = Path(self._nvcc).resolve()
        key = cache.key_for(program, installed, installed.stat().st_mtime, self._card.architecture, instances)
        if cubin := cache.load(key):
            return cuda.module_from_buffer(cubin), cubin
        module, cubin = self._source_module(program.text + instances, nvrtc.source_options(program))
        cache.store(key, cubin)
        return module, cubin

    def _source_module(self, text: str, options: list[str]) -> tuple[Any, bytes]:
        # SourceModule drops its cubin unless told to keep its files, which it puts in a temporary folder.
        outer = tempfile.tempdir
        folder = tempfile.tempdir = tempfile.mkdtemp()
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                module = SourceModule(
                    text, nvcc=self._nvcc, options=options, keep=True, no_extern_c=True, cache_dir=False
                )
            return module, next(Path(folder).glob("*/kernel.cubin")).read_bytes()
        except cuda.CompileError as error:
            raise Rejected(*findings_in(f"{error.stdout}\n{error.stderr}", text, failed=True)) from None
        finally:
            tempfile.tempdir = outer
            shutil.rmtree(folder, ignore_errors=True)


def _load_nvrtc_cubin(cubin: bytes) -> Any:
    try:
        return cuda.module_from_buffer(cubin)
    except cuda.Error as error:
        message = (
            f"The driver cannot load code from NVRTC {nvrtc.version()[0]} ({error}). "
            "Install the CUDA toolkit that matches the driver, so that its nvcc is used."
        )
        raise Rejected(Finding("compile", message)) from None
