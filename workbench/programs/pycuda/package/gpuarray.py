"""`pycuda.gpuarray`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.programs.pycuda.arrays import GPUArray as GPUArray
from workbench.programs.pycuda.arrays import computed, to_gpu
from workbench.programs.pycuda.errors import lacking

to_gpu_async, empty = to_gpu, GPUArray


def zeros(shape: Any, dtype: DTypeLike = np.float64, allocator: object = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, order=order).fill(0)


def ones(shape: Any, dtype: DTypeLike = np.float64, allocator: object = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, order=order).fill(1)


def empty_like(other_ary: GPUArray, dtype: DTypeLike | None = None) -> GPUArray:
    return GPUArray(other_ary.shape, dtype or other_ary.dtype, order="F" if other_ary.flags.fnc else "C")


def zeros_like(other_ary: GPUArray, dtype: DTypeLike | None = None) -> GPUArray:
    return empty_like(other_ary, dtype).fill(0)


def ones_like(other_ary: GPUArray, dtype: DTypeLike | None = None) -> GPUArray:
    return empty_like(other_ary, dtype).fill(1)


def arange(*args: Any, **kwargs: Any) -> GPUArray:
    return to_gpu(np.arange(*args, **kwargs))


def sum(a: GPUArray, dtype: DTypeLike | None = None, **settings: object) -> GPUArray:
    return computed(lambda values: values.sum(dtype=dtype or a.dtype), a)


def dot(a: GPUArray, b: GPUArray, dtype: DTypeLike | None = None, **settings: object) -> GPUArray:
    return computed(lambda x, y: np.dot(x.ravel(), y.ravel()), a, b, dtype=dtype)


def concatenate(arrays: Sequence[GPUArray], axis: int = 0) -> GPUArray:
    return computed(lambda *each: np.concatenate(each, axis), *arrays)


def stack(arrays: Sequence[GPUArray], axis: int = 0) -> GPUArray:
    return computed(lambda *each: np.stack(each, axis), *arrays)


def by_numpy(function: Callable[..., Any]) -> Callable[..., GPUArray]:
    def apply(*operands: Any, out: GPUArray | None = None, stream: object = None) -> GPUArray:
        result = computed(function, *operands)
        if out is not None:
            out.set(result.get().astype(out.dtype))
        return result if out is None else out

    return apply


max, min, take = by_numpy(np.max), by_numpy(np.min), by_numpy(np.take)
maximum, minimum = by_numpy(np.maximum), by_numpy(np.minimum)
if_positive, where = by_numpy(lambda test, then, otherwise: np.where(test > 0, then, otherwise)), by_numpy(np.where)
transpose, reshape = GPUArray.transpose, GPUArray.reshape
__getattr__ = lacking("gpuarray")
