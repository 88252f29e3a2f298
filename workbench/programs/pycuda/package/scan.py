"""`pycuda.scan`, by doubling the distance in each launch."""

from typing import Any

from numpy.typing import DTypeLike

from workbench.programs.pycuda.generated import dtype_to_ctype
from workbench.programs.pycuda.package.elementwise import ElementwiseKernel
from workbench.programs.pycuda.package.gpuarray import GPUArray, empty_like


class InclusiveScanKernel:
    def __init__(
        self, dtype: DTypeLike, scan_expr: str, neutral: str | None = None, name_prefix: str = "scan", **settings: Any
    ) -> None:
        self._type, self._neutral = dtype_to_ctype(dtype), neutral
        self._step = ElementwiseKernel(
            f"const {self._type}* _in, {self._type}* _out, long long _apart",
            "if (i < _apart) _out[i] = _in[i]; else "
            f"{{ auto a = _in[i - _apart], b = _in[i]; _out[i] = {scan_expr}; }}",
            name_prefix,
            **settings,
        )

    def __call__(self, input_ary: GPUArray, output_ary: GPUArray | None = None, **settings: object) -> GPUArray:
        scanned, spare = self._start(input_ary), empty_like(input_ary)
        for power in range(max(0, input_ary.size - 1).bit_length()):
            self._step(scanned, spare, 1 << power)
            scanned, spare = spare, scanned
        (result := input_ary if output_ary is None else output_ary).set(scanned.get())
        return result

    def _start(self, given: GPUArray) -> GPUArray:
        return given.copy()


class ExclusiveScanKernel(InclusiveScanKernel):
    def _start(self, given: GPUArray) -> GPUArray:
        arguments = f"const {self._type}* _in, {self._type}* _out"
        ElementwiseKernel(arguments, f"_out[i] = i ? _in[i - 1] : {self._neutral}", "shift")(
            given, made := empty_like(given)
        )
        return made
