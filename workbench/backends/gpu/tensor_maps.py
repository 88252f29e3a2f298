"""Tensor maps in the card's own format, which only its driver knows."""

import ctypes

from cuda.bindings import driver

from workbench.backends.gpu.drivers.base import DriverFailed
from workbench.backends.gpu.drivers.calls import checked
from workbench.core.finding import Finding, Rejected
from workbench.core.tensor_map import MAP_BYTES, TensorMap


def encoded(tensor: TensorMap) -> bytes:
    """Raises Rejected."""
    wide, narrow = driver.cuuint64_t, driver.cuuint32_t
    try:
        made = checked(
            driver.cuTensorMapEncodeTiled(
                driver.CUtensorMapDataType(tensor.data_type),
                len(tensor.sizes),
                tensor.address,
                list(map(wide, tensor.sizes)),
                list(map(wide, (*tensor.pitches, 0))),
                list(map(narrow, tensor.box)),
                list(map(narrow, tensor.steps)),
                driver.CUtensorMapInterleave(tensor.interleave),
                driver.CUtensorMapSwizzle(tensor.swizzle),
                driver.CUtensorMapL2promotion(tensor.promotion),
                driver.CUtensorMapFloatOOBfill(tensor.fills_with_nan),
            )
        )
    except DriverFailed as failure:
        raise Rejected(Finding("argument", f"The driver makes no such tensor map for this card: {failure}")) from None
    return ctypes.string_at(made.getPtr(), MAP_BYTES)
