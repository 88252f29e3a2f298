"""`pycuda.cumath`."""

import numpy as np

from workbench.programs.pycuda.errors import lacking
from workbench.programs.pycuda.package.gpuarray import by_numpy

fabs, ceil, floor, fmod, sqrt = map(by_numpy, (np.abs, np.ceil, np.floor, np.fmod, np.sqrt))
exp, log, log10, sinh, cosh, tanh = map(by_numpy, (np.exp, np.log, np.log10, np.sinh, np.cosh, np.tanh))
sin, cos, tan, asin, acos, atan = map(by_numpy, (np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan))
__getattr__ = lacking("cumath")
