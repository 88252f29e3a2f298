"""What the mock accepts as a module. A cubin with line information holds its own PTX, which the emulator can run."""

import ctypes
import importlib.metadata
import io
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

NO_BINARY_FOR_GPU, INVALID_PTX, UNSUPPORTED_PTX_VERSION = 209, 218, 222


class Refused(Exception):
    """The driver's code, and perhaps a log."""


def ptx_at(address, card, cuda):
    if ctypes.string_at(address, 4) == b"\x7fELF":
        return _from_cubin(address, card, cuda)
    ptx = ctypes.string_at(address).decode()
    if _version(ptx) > (cuda[0] - 4, cuda[1]):
        raise Refused(UNSUPPORTED_PTX_VERSION)
    if _target(ptx) > card.architecture:
        raise Refused(INVALID_PTX, "ptxas fatal   : SM version specified by .target is higher than default SM version")
    if card.architecture < 75 and (assembled := assemble_with_cuda_12(ptx, card)).returncode:
        raise Refused(INVALID_PTX, assembled.stderr)
    return ptx


def assemble_with_cuda_12(ptx, card):
    """The driver still assembles for cards that CUDA 13's tools have dropped. CUDA 12's ptxas stands in for it."""
    ptxas = importlib.metadata.distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_text(re.sub(r"\.version 9\.\d", ".version 8.0", ptx))
        command = [ptxas, "-v", f"-arch=sm_{card.architecture}", "input"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def _from_cubin(address, card, cuda):
    segments, sections, _, _, segment, count, section, number = struct.unpack(
        "<QQIHHHHH", ctypes.string_at(address + 32, 30)
    )
    cubin = ctypes.string_at(address, max(segments + segment * count, sections + section * number))
    texts = [each for each in ELFFile(io.BytesIO(cubin)).iter_sections() if each.name.startswith(".nv_debug_ptx_txt")]
    if not texts:  # it has no kernel
        raise Refused(NO_BINARY_FOR_GPU)
    ptx = texts[0].data().decode().replace("\0", "\n")
    if _target(ptx) // 10 != card.capability[0] or _target(ptx) > card.architecture or _version(ptx)[0] > cuda[0] - 4:
        raise Refused(NO_BINARY_FOR_GPU)
    return ptx


def _version(ptx):
    return tuple(map(int, re.search(r"\.version (\d+)\.(\d+)", ptx).groups()))


def _target(ptx):
    return int(re.search(r"\.target sm_(\d+)", ptx)[1])
