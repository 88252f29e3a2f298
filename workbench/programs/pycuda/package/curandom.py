"""`pycuda.curandom`. The numbers are NumPy's."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.programs.pycuda.arrays import GPUArray, to_gpu
from workbench.programs.pycuda.errors import lacking


def rand(shape: Any, dtype: DTypeLike = np.float32, stream: object = None) -> GPUArray:
    return to_gpu(np.asarray(np.random.default_rng().random(shape), dtype))


__getattr__ = lacking("curandom")
