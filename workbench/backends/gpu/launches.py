"""A launch that is ready to be queued."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import replace

from workbench.backends.gpu.drivers.base import Driver, DriverFailed, Function
from workbench.backends.gpu.failures import finding_for
from workbench.backends.gpu.tensor_maps import encoded
from workbench.compiler.arguments import argument_bytes, parameter_offsets
from workbench.compiler.kernel import Kernel
from workbench.core.attributes import SHARED_BYTES_WITHOUT_OPT_IN
from workbench.core.card import Card
from workbench.core.finding import Rejected
from workbench.core.job import Argument, Launch, Record


class ContextLost(Rejected):
    """This process can no longer use the GPU."""


def _for_the_card(value: Argument, addresses: Mapping[str, int]) -> bytes:
    if isinstance(value, Record) and value.tensor:
        return encoded(replace(value.tensor, address=addresses[value.array.buffer]))
    return argument_bytes(value, addresses)


class ReadyLaunch:
    def __init__(
        self, launch: Launch, kernel: Kernel, function: Function, addresses: Mapping[str, int], card: Card
    ) -> None:
        self.launch, self.kernel = launch, kernel
        parameters = b""
        for offset, value in zip(parameter_offsets(kernel, card), launch.args, strict=True):
            parameters = parameters.ljust(offset, b"\0") + _for_the_card(value, addresses)
        if launch.shared + function.static_shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN:
            function.allow_shared(launch.shared)
        self.queue = function.bind(parameters, launch.grid, launch.block, launch.shared)

    def run_alone(self, driver: Driver, card: Card) -> None:
        """Launch and wait, so that a fault is charged to it. Raises Rejected."""
        started = time.monotonic()
        try:
            self.queue(None)
            driver.synchronize()
        except DriverFailed as failure:
            seconds, is_lost = time.monotonic() - started, True
            # An error's code does not say whether it is fatal, so ask the context.
            with contextlib.suppress(DriverFailed):
                driver.synchronize()
                is_lost = False
            finding = finding_for(failure, self.kernel.name, card, seconds, is_lost)
            raise (ContextLost if is_lost else Rejected)(finding) from None
