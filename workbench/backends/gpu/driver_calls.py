"""The driver's calls return a status first. Here a failure becomes an exception."""

from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver

from workbench.backends.context import Error


class DriverFailed(Exception):
    def __init__(self, status: Any) -> None:
        super().__init__(driver.cuGetErrorString(status)[1].decode())
        self.error = next((each for each in Error if each == status.value), Error.Unknown)


def checked(result: Sequence[Any]) -> Any:
    """A call's first result, if it has one."""
    if result[0].value:
        raise DriverFailed(result[0])
    return result[1] if len(result) > 1 else None
