"""PyCUDA's GPUArray. Its elements are on the device, and NumPy does its arithmetic."""

import math
from collections.abc import Callable
from typing import Any, Self, SupportsInt

import numpy as np
from numpy.typing import DTypeLike

from workbench.core.job import Array
from workbench.programs.pycuda.memory import mem_alloc, memcpy_dtoh_async, memcpy_htod_async, numpy_array
from workbench.programs.pycuda.serving import current
from workbench.programs.pycuda.timing import Stream

_NOTE = "gpuarray's own arithmetic is done by NumPy, so it is in no launch and in no event's time."


def computed(function: Callable[..., Any], *operands: Any, dtype: DTypeLike | None = None) -> "GPUArray":
    """A NumPy function of some arrays and numbers, as a new array."""
    current().session.notes[_NOTE] = None
    with np.errstate(all="ignore"):
        result = np.asarray(function(*(each.get() if isinstance(each, GPUArray) else each for each in operands)))
        return to_gpu(result.astype(dtype or result.dtype))


def to_gpu(ary: Array, allocator: object = None, stream: Stream | None = None) -> "GPUArray":
    made = GPUArray(numpy_array("to_gpu", ary).shape, ary.dtype, order="F" if ary.flags.fnc else "C")
    made.set_async(ary, stream)
    return made


def _operator(function: Callable[[Any, Any], Any], is_reflected: bool = False, is_in_place: bool = False) -> Any:
    def apply(self: "GPUArray", other: Any) -> Any:
        if not isinstance(other, GPUArray | int | float | complex | np.number):
            return NotImplemented
        if isinstance(other, GPUArray) and () != other.shape != self.shape != ():
            raise AssertionError(f"The shapes {self.shape} and {other.shape} differ, and gpuarray does not broadcast.")
        # As in C: integers divide to integers, and a comparison gives a number.
        dtype = np.result_type(self.dtype, other.dtype if isinstance(other, GPUArray) else other)
        result = computed(function, *((other, self) if is_reflected else (self, other)), dtype=dtype)
        if is_in_place:
            self.set(result.get().astype(self.dtype))
        return self if is_in_place else result

    return apply


def _operators(function: Callable[[Any, Any], Any]) -> tuple[Any, Any, Any]:
    return _operator(function), _operator(function, is_reflected=True), _operator(function, is_in_place=True)


class GPUArray:
    __array_ufunc__ = None  # so that a NumPy number on the left defers to it

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike,
        allocator: object = None,
        base: object = None,
        gpudata: SupportsInt | None = None,
        strides: tuple[int, ...] | None = None,
        order: Any = "C",
    ) -> None:
        self.shape, self.dtype = tuple(map(int, shape if np.iterable(shape) else [shape])), np.dtype(dtype)
        self.size, self.ndim, self.itemsize = math.prod(self.shape), len(self.shape), self.dtype.itemsize
        self.nbytes, self.mem_size, self.base = self.size * self.itemsize, self.size, base
        self.gpudata = mem_alloc(self.nbytes) if gpudata is None and self.nbytes else gpudata
        others = (self.shape[:axis] if order == "F" else self.shape[axis + 1 :] for axis in range(self.ndim))
        self.strides = strides or tuple(self.itemsize * math.prod(each) for each in others)
        # It is never read. NumPy works out every view's strides and offset from it.
        self._layout = np.lib.stride_tricks.as_strided(np.empty(1, self.dtype), self.shape, self.strides)
        self.flags = self._layout.flags

    @property
    def ptr(self) -> int:
        return int(self.gpudata or 0)

    def get(
        self, ary: Array | None = None, pagelocked: bool = False, async_: bool = False, stream: Stream | None = None
    ) -> Array:
        return self.get_async(stream if async_ else None, ary)

    def get_async(self, stream: Stream | None = None, ary: Array | None = None) -> Array:
        raw, low, elements = self._staged()
        if self.size:
            memcpy_dtoh_async(raw, self.ptr + low, stream)
        if ary is None:
            return elements if self.flags.forc else elements.copy()
        self._check_like(ary)
        ary[...] = elements.reshape(ary.shape)
        return ary

    def set(self, ary: Array, async_: bool = False, stream: Stream | None = None) -> None:
        self.set_async(ary, stream if async_ else None)

    def set_async(self, ary: "Array | GPUArray", stream: Stream | None = None) -> None:
        ary = ary.get() if isinstance(ary, GPUArray) else numpy_array("set", ary)
        self._check_like(ary)
        raw, low, elements = self._staged()
        if self.size and not self.flags.forc:
            memcpy_dtoh_async(raw, self.ptr + low, stream)
        elements[...] = ary.reshape(self.shape)
        if self.size:
            memcpy_htod_async(self.ptr + low, raw, stream)

    def fill(self, value: Any, stream: Stream | None = None) -> Self:
        self.set_async(np.broadcast_to(np.array(value).astype(self.dtype), self.shape), stream)
        return self

    def copy(self) -> "GPUArray":
        return to_gpu(self.get())

    def astype(self, dtype: DTypeLike, stream: Stream | None = None) -> "GPUArray":
        return computed(np.asarray, self, dtype=dtype)

    def reshape(self, *shape: Any, order: Any = "C") -> "GPUArray":
        if not self._layout.flags[order]:
            raise RuntimeError("only contiguous arrays may be used as arguments to this operation")
        return self._view(self._layout.reshape(*shape, order=order))

    def ravel(self) -> "GPUArray":
        return self.reshape(-1, order="F" if self.flags.fnc else "C")

    def view(self, dtype: DTypeLike | None = None) -> "GPUArray":
        return self._view(self._layout.view(dtype or self.dtype))

    def transpose(self, axes: Any = None) -> "GPUArray":
        return self._view(self._layout.transpose(axes))

    def squeeze(self) -> "GPUArray":
        return self._view(self._layout.squeeze())

    def reverse(self, stream: Stream | None = None) -> "GPUArray":
        return computed(np.flip, self)

    def conj(self) -> "GPUArray":
        return computed(np.conj, self)

    def any(self, stream: Stream | None = None) -> "GPUArray":
        return computed(np.any, self)

    def all(self, stream: Stream | None = None) -> "GPUArray":
        return computed(np.all, self)

    def mul_add(self, selffac: Any, other: "GPUArray", otherfac: Any, stream: Stream | None = None) -> Any:
        return selffac * self + otherfac * other

    T = property(transpose)
    real, imag = property(lambda self: computed(np.real, self)), property(lambda self: computed(np.imag, self))
    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __lt__, __le__, __gt__, __ge__ = map(_operator, (np.less, np.less_equal, np.greater, np.greater_equal))
    __eq__, __ne__ = map(_operator, (np.equal, np.not_equal))
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> "GPUArray":
        return computed(np.negative, self)

    def __abs__(self) -> "GPUArray":
        return computed(np.abs, self)

    def __bool__(self) -> bool:
        return bool(self.get())

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    def __getitem__(self, index: Any) -> "GPUArray":
        parts = index if isinstance(index, tuple) else (index,)
        if not all(each is None or each is ... or isinstance(each, int | np.integer | slice) for each in parts):
            raise IndexError("A GPUArray is indexed by whole numbers and slices.")
        return self._view(self._layout[parts if any(each is ... for each in parts) else (*parts, ...)])

    def __setitem__(self, index: Any, value: Any) -> None:
        if np.isscalar(value):
            self[index].fill(value)
        else:
            self[index].set(value.get() if isinstance(value, GPUArray) else value)

    def __str__(self) -> str:
        return str(self.get())

    def __repr__(self) -> str:
        return repr(self.get())

    def _view(self, layout: Array) -> "GPUArray":
        address = self.ptr + layout.ctypes.data - self._layout.ctypes.data
        return GPUArray(layout.shape, layout.dtype, base=self, gpudata=np.uint64(address), strides=layout.strides)

    def _staged(self) -> tuple[Array, int, Array]:
        """Host bytes for all that it spans, where they start from its pointer, and its elements among them."""
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True) if self.size]
        low = sum(min(0, each) for each in reaches)
        raw = np.empty(sum(map(abs, reaches)) + self.itemsize, np.uint8)
        return raw, low, np.ndarray(self.shape, self.dtype, raw.data, -low, self.strides)

    def _check_like(self, ary: Array) -> None:
        if ary.size != self.size:
            raise ValueError("ary and self must be the same size")
        if ary.dtype != self.dtype:
            raise ValueError("ary and self must have the same dtype")
