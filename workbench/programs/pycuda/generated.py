"""What the kernels that PyCUDA writes from a C expression have in common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.programs.pycuda.errors import NotServed

_TYPES = {
    "float": "f4", "double": "f8", "bool": "?", "signed char": "i1", "unsigned char": "u1", "short": "i2",
    "unsigned short": "u2", "int": "i4", "unsigned": "u4", "long long": "i8", "unsigned long long": "u8", "char": "i1",
    "long": "l", "unsigned long": "L", "size_t": "u8",
    "pycuda::complex<float>": "c8", "pycuda::complex<double>": "c16",
    **{f"{sign}int{8 * size}_t": f"{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)},
}  # fmt: skip


@dataclass(frozen=True)
class Declared:
    name: str
    dtype: np.dtype[Any] | None
    """None for a pointer."""


def dtype_to_ctype(dtype: DTypeLike) -> str:
    if name := next((name for name, code in _TYPES.items() if np.dtype(code) == np.dtype(dtype)), None):
        return name
    raise NotServed(f"A generated kernel on {np.dtype(dtype)} is not served here. It needs the real PyCUDA.")


def declared_in(arguments: str) -> list[Declared]:
    declared = []
    for each in arguments.split(","):
        parts = re.fullmatch(
            r"(.*?)(\w+)\s*(\[\s*\])?", re.sub(r"\b(?:const|volatile|__restrict__)\b", "", each).strip()
        )
        kind = re.sub(r"(?<=\w) int$", "", " ".join(parts[1].split())) if parts else ""
        if not parts or not ("*" in kind or parts[3] or kind in _TYPES):
            raise ValueError(f"unknown type '{kind}'")
        declared.append(Declared(parts[2], np.dtype(_TYPES[kind]) if kind in _TYPES and not parts[3] else None))
    return declared


def typed(declared: Sequence[Declared], given: Sequence[Any]) -> tuple[list[Any], int]:
    """The arguments with each number in its parameter's type, and the size of the first array."""
    if len(given) != len(declared):
        raise TypeError(f"The kernel takes {len(declared)} arguments, and is given {len(given)}.")
    values = [
        value if each.dtype is None else each.dtype.type(value) for each, value in zip(declared, given, strict=True)
    ]
    arrays = [value for each, value in zip(declared, given, strict=True) if each.dtype is None]
    if not arrays or not all(hasattr(each, "gpudata") and each.flags.forc for each in arrays):
        raise TypeError("Each pointer needs a contiguous GPUArray, and there must be one.")
    return values, arrays[0].size


def with_headers(source: str) -> str:
    return "#include <pycuda-complex.hpp>\n" * ("pycuda::" in source) + source
