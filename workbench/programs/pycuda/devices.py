"""`pycuda.driver`'s device and its context. There is one of each, so pushing and popping change nothing."""

from enum import IntEnum
from typing import Any, cast

from workbench.core.attributes import ATTRIBUTES
from workbench.programs.pycuda.errors import lacking
from workbench.programs.pycuda.serving import call, current


class _Named(IntEnum):
    def __str__(self) -> str:
        return self.name


device_attribute = cast(Any, _Named)("device_attribute", {name: pair[0] for name, pair in ATTRIBUTES.items()})


class Context:
    @staticmethod
    def synchronize() -> None:
        call("synchronize", "cuCtxSynchronize", lambda session: session.streams.synchronize_device())

    @staticmethod
    def get_current() -> "Context":
        return Context()

    @staticmethod
    def get_device() -> "Device":
        return Device(0)

    @staticmethod
    def get_limit(limit: int) -> int:
        return current().session.device.limit(limit)

    @staticmethod
    def set_limit(limit: int, value: int) -> None:
        call("set_limit", "cuCtxSetLimit", lambda session: session.device.set_limit(limit, value))

    @staticmethod
    def push(*settings: object) -> None:
        pass

    pop = detach = set_cache_config = set_shared_config = push


class Device:
    def __init__(self, number: int) -> None:
        call("Device", "cuDeviceGet", lambda session: session.device.choose(number))

    @staticmethod
    def count() -> int:
        return 1

    def name(self) -> str:
        return current().session.device.describe()[0]

    def total_memory(self) -> int:
        return current().session.device.describe()[1]

    def compute_capability(self) -> tuple[int, int]:
        return current().session.device.card.capability

    def get_attribute(self, attribute: int) -> int:
        return call("get_attribute", "cuDeviceGetAttribute", lambda session: session.device.attribute(int(attribute)))

    def get_attributes(self) -> dict[Any, int]:
        return {each: self.get_attribute(each) for each in device_attribute}

    def make_context(self, flags: int = 0) -> Context:
        return Context()

    retain_primary_context = make_context

    def __getattr__(self, name: str) -> int:
        if name.upper() not in ATTRIBUTES:
            lacking("driver.Device")(name)
        return self.get_attribute(device_attribute[name.upper()])
