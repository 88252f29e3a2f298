import subprocess
import tempfile
from pathlib import Path

from pycuda.driver import CompileError, module_from_buffer


def compile(source, nvcc, arch, options, keep, no_extern_c, cache_dir):
    folder = Path(tempfile.mkdtemp())
    (folder / "kernel.cu").write_text(source, encoding="utf-8")
    said = subprocess.run(
        [nvcc, "--cubin", *options, "-arch", arch, "kernel.cu"], cwd=folder, capture_output=True, text=True
    )
    if said.returncode:
        raise CompileError(said.stdout, said.stderr)
    return (folder / "kernel.cubin").read_bytes()


def SourceModule(source, **settings):
    return module_from_buffer(compile(source, **settings))
