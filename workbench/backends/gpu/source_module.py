"""nvcc as a Compiler, through PyCUDA's SourceModule."""

import contextlib
import io
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pycuda.driver as cuda
from pycuda.compiler import SourceModule
from pycuda.compiler import compile as compile_to_cubin

from workbench.compiler.base import Compilation
from workbench.compiler.environment import implied_includes, source_options, specialised
from workbench.compiler.nvcc import host_compiler_identity, nvcc_identity
from workbench.compiler.source.text import instantiations
from workbench.core.job import Program


class Nvcc:
    def __init__(self, path: str, has_context: bool) -> None:
        """Choose how to build. With no context there is no SourceModule, only the function beneath it."""
        self._path, self._build = path, SourceModule if has_context else compile_to_cubin

    def identity(self) -> str:
        return f"{nvcc_identity()} {host_compiler_identity()}"

    def compile(self, program: Program, target: str, names: Sequence[str]) -> Compilation:
        built = self._compile(program, target, names)
        if implied := implied_includes(built.log, has_host_code=True):
            return self._compile(replace(program, options=(*program.options, *implied)), target, names)
        return built

    def _compile(self, program: Program, target: str, names: Sequence[str]) -> Compilation:
        # nvcc splits an option at its commas, unless they are in quotes.
        options = [f'-I"{o[2:]}"' if o.startswith("-I") and "," in o else o for o in source_options(program)]
        settings = {"nvcc": self._path, "arch": specialised(target, program), "options": options}
        text = program.with_macros(program.text + instantiations(names))
        # SourceModule drops its cubin unless told to keep its files, which it puts in a temporary folder.
        outer = tempfile.tempdir
        folder = tempfile.tempdir = tempfile.mkdtemp()
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                self._build(text, keep=True, no_extern_c=True, cache_dir=False, **settings)
            return Compilation(True, "", cubin=next(Path(folder).glob("*/kernel.cubin")).read_bytes())
        except cuda.CompileError as error:
            return Compilation(False, f"{error.stdout}\n{error.stderr}")
        except (cuda.Error, OSError) as error:  # nvcc does not start, or the driver is older than its code
            return Compilation(False, str(error))
        finally:
            tempfile.tempdir = outer
            shutil.rmtree(folder, ignore_errors=True)
