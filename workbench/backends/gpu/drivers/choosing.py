"""Which way to the driver a worker takes."""

from workbench.backends.context import Error
from workbench.backends.gpu.drivers.base import Driver, DriverFailed
from workbench.system.driver import NO_DRIVER, has_driver, has_pycuda, wanted_driver


def open_driver() -> tuple[Driver, str | None]:
    """PyCUDA where it is installed, and else cuda-bindings. If PyCUDA is there but does not load, it says why."""
    wanted, problem = wanted_driver(), None
    if wanted == "pycuda" or (wanted is None and has_pycuda()):
        try:
            from workbench.backends.gpu.drivers.pycuda import PyCuda
        except ImportError as error:  # it was built against a toolkit or a NumPy that has gone since
            if wanted:
                raise
            problem = str(error).strip().partition("\n")[0]
        else:
            return PyCuda(), None
    try:
        from workbench.backends.gpu.drivers.bindings import Bindings

        return Bindings(), problem
    except Exception:  # each release of cuda-bindings has its own for a library that is not there
        if has_driver():
            raise
        raise DriverFailed(Error.NoDevice, NO_DRIVER) from None
