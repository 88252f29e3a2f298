"""`pycuda.reduction`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.programs.pycuda.errors import lacking
from workbench.programs.pycuda.generated import declared_in, dtype_to_ctype, typed, with_headers
from workbench.programs.pycuda.package.compiler import SourceModule
from workbench.programs.pycuda.package.gpuarray import GPUArray
from workbench.programs.pycuda.timing import Stream

_THREADS = 256


class ReductionKernel:
    def __init__(
        self,
        dtype_out: DTypeLike,
        neutral: str,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        self._dtype, result = np.dtype(dtype_out), dtype_to_ctype(dtype_out)
        self._declared = declared_in(arguments := arguments or f"const {result} *in")

        def stage(name: str, parameters: str, value: str) -> str:
            return f"""
__global__ void {name}({parameters}, {result}* _totals, unsigned long long n) {{
  unsigned long long i = blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x;
  _reduce_block(i < n ? ({result})({value}) : ({result})({neutral}), _totals);
}}"""

        source = f"""{preamble}
__device__ void _reduce_block({result} _own, {result}* _totals) {{
  __shared__ __align__(16) char _bytes[{_THREADS} * sizeof({result})];
  {result}* _partial = ({result}*)_bytes;
  _partial[threadIdx.x] = _own;
  for (int _half = {_THREADS // 2}; _half; _half /= 2) {{
    __syncthreads();
    if (threadIdx.x < _half) {{
      {result} a = _partial[threadIdx.x], b = _partial[threadIdx.x + _half];
      _partial[threadIdx.x] = ({reduce_expr});
    }}
  }}
  if (threadIdx.x == 0) _totals[blockIdx.x] = _partial[0];
}}{stage(name, arguments, map_expr or "in[i]")}{stage(f"{name}_totals", f"const {result}* in", "in[i]")}"""
        module = SourceModule(with_headers(source), options=options)
        self._first, self._further = module.get_function(name), module.get_function(f"{name}_totals")

    def __call__(self, *args: Any, stream: Stream | None = None, allocator: object = None, out: Any = None) -> Any:
        (values, size), function = typed(self._declared, args), self._first
        while True:
            blocks = max(1, -(-size // _THREADS))
            totals = out if blocks == 1 and out is not None else GPUArray(blocks if blocks > 1 else (), self._dtype)
            function(*values, totals, np.uint64(size), block=(_THREADS, 1, 1), grid=(blocks, 1), stream=stream)
            if blocks == 1:
                return totals
            values, size, function = [totals], blocks, self._further


__getattr__ = lacking("reduction")
