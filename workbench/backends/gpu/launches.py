"""A launch that is ready to be queued."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.compiler.arguments import argument_bytes, parameter_offsets
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Launch

_SHARED_WITHOUT_OPT_IN = 48 * 1024


class ContextLost(Rejected):
    """This process can no longer use the GPU."""


class ReadyLaunch:
    def __init__(self, launch: Launch, kernel: Kernel, function: Any, addresses: Mapping[str, int]) -> None:
        self.launch, self.kernel, self._function = launch, kernel, function
        block = b""
        for offset, value in zip(parameter_offsets(kernel), launch.args, strict=True):
            block = block.ljust(offset, b"\0") + argument_bytes(value, addresses)
        # One opaque argument, because PyCUDA does not align structs as the kernel expects.
        self._arguments = [np.frombuffer(block, f"V{len(block)}")[0]] if block else []
        if launch.shared + function.shared_size_bytes > _SHARED_WITHOUT_OPT_IN:
            attribute = cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
            function.set_attribute(attribute, max(launch.shared, function.get_attribute(attribute)))

    def queue(self, stream: Any) -> None:
        launch = self.launch
        self._function(*self._arguments, grid=launch.grid, block=launch.block, shared=launch.shared, stream=stream)

    def run_alone(self) -> None:
        """Launch and wait, so that a fault is charged to it. Raises Rejected."""
        try:
            self.queue(None)
            cuda.Context.synchronize()
        except cuda.Error as error:
            said, is_alive = f'{self.kernel.name}: "{words_of(error)}".', False
            # PyCUDA raises the same class for fatal and harmless errors, so ask the context.
            with contextlib.suppress(cuda.Error):
                cuda.Context.synchronize()
                is_alive = True
            if is_alive:
                raise Rejected(Finding("launch", f"The GPU refused to launch {said}")) from None
            raise ContextLost(Finding("crash", f"The GPU stopped {said}")) from None


def words_of(error: Exception) -> str:
    return str(error).rpartition("failed: ")[2].strip()
