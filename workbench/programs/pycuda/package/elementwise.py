"""`pycuda.elementwise`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.programs.pycuda.errors import lacking
from workbench.programs.pycuda.generated import declared_in, typed, with_headers
from workbench.programs.pycuda.package.compiler import SourceModule
from workbench.programs.pycuda.timing import Stream

_THREADS = 256


class ElementwiseKernel:
    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self._declared = declared_in(arguments)
        # A loop of one turn, since an operation may say `continue`.
        source = f"""{preamble}
__global__ void {name}({arguments}, long long _first, long long _step, long long _count, unsigned long long n) {{
  {loop_prep};
  long long _turn = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  for (long long i = _first + _turn * _step; _turn < _count; _turn = _count) {{
    {operation};
  }}
  {after_loop};
}}"""
        self._function = SourceModule(with_headers(source), options=options).get_function(name)

    def __call__(self, *args: Any, stream: Stream | None = None, **stretch: slice) -> None:
        """`range=` or `slice=` chooses the indices."""
        values, size = typed(self._declared, args)
        if own := stretch.get("range"):
            indices = range(own.start or 0, own.stop, own.step or 1)
        else:
            indices = range(size)[stretch.get("slice", slice(None))]
        if indices:
            numbers = *map(np.int64, (indices.start, indices.step, len(indices))), np.uint64(size)
            self._function(
                *values, *numbers, block=(_THREADS, 1, 1), grid=(-(-len(indices) // _THREADS), 1), stream=stream
            )


__getattr__ = lacking("elementwise")
