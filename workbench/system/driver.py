"""Whether there is an NVIDIA driver, and how the user wants it reached. Nothing here starts CUDA."""

import ctypes
import importlib.machinery
import os
import sys
from typing import get_args

from workbench.core.setup import DriverName

NO_DRIVER = "no NVIDIA driver is installed"


def driver_library() -> ctypes.CDLL:
    """Raises OSError where no driver is installed."""
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def has_driver() -> bool:
    try:
        driver_library()
    except OSError:
        return False
    return True


def has_pycuda() -> bool:
    """It looks on the path alone, since `wb.use_pycuda` puts a stand-in among the loaded modules."""
    spec = importlib.machinery.PathFinder.find_spec("pycuda")
    return spec is not None and spec.origin is not None


def wanted_driver() -> DriverName | None:
    wanted = os.environ.get("WORKBENCH_DRIVER", "").strip().lower()
    names: tuple[DriverName, ...] = get_args(DriverName)
    if wanted not in ("", "auto", *names):
        raise ValueError(f"WORKBENCH_DRIVER must be {' or '.join(names)}, not {wanted!r}")
    return next((each for each in names if each == wanted), None)
