"""`pycuda.curandom`. The numbers are NumPy's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.programs.pycuda.arrays import GPUArray, to_gpu
from workbench.programs.pycuda.errors import lacking


def rand(shape: Any, dtype: DTypeLike = np.float32, stream: object = None) -> GPUArray:
    return to_gpu(np.asarray(np.random.default_rng().random(shape), dtype))


class XORWOWRandomNumberGenerator:
    def __init__(self, seed_getter: Callable[[int], GPUArray] | None = None, offset: int = 0) -> None:
        seeds = None if seed_getter is None else [*seed_getter(1).get().view(np.uint32), offset]
        self._generator = np.random.default_rng(seeds)

    def gen_uniform(self, shape: Any, dtype: DTypeLike, stream: object = None) -> GPUArray:
        if np.dtype(dtype).kind in "iu":
            return to_gpu(self._generator.integers(1 << 64, size=shape, dtype=np.uint64).astype(dtype))
        return to_gpu(np.asarray(1 - self._generator.random(shape), dtype))

    def gen_normal(self, shape: Any, dtype: DTypeLike, stream: object = None) -> GPUArray:
        return to_gpu(np.asarray(self._generator.standard_normal(shape), dtype))

    def fill_uniform(self, data: GPUArray, stream: object = None) -> None:
        data.set_async(self.gen_uniform(data.shape, data.dtype))

    def fill_normal(self, data: GPUArray, stream: object = None) -> None:
        data.set_async(self.gen_normal(data.shape, data.dtype))


__getattr__ = lacking("curandom")
