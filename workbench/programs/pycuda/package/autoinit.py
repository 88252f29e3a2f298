"""`pycuda.autoinit`, which serves for `autoprimaryctx` too."""

from workbench.programs.pycuda.devices import Device

device = Device(0)
context = device.make_context()
