"""`pycuda.tools`."""

from workbench.programs.pycuda.devices import Context
from workbench.programs.pycuda.errors import lacking
from workbench.programs.pycuda.generated import dtype_to_ctype as dtype_to_ctype

make_default_context = Context
clear_context_caches = Context.pop
__getattr__ = lacking("tools")
