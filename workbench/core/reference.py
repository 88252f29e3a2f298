"""The NumPy reference of one output, as a function that can be tried on other inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.core.formats import as_native, kind_of
from workbench.core.job import Array


@dataclass(frozen=True, eq=False)
class Reference:
    inputs: Mapping[str, Array]
    """By buffer."""
    function: Callable[[Mapping[str, Array]], Array]

    def widened(self) -> dict[str, Array]:
        """Copies of the inputs, with floats as float64."""
        return {
            name: each.astype(float if kind_of(each.dtype) == "f" else each.dtype, order="C")
            for name, each in self.inputs.items()
        }

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        """The output, flat. Raises ValueError where the function does not take these inputs."""
        try:
            with np.errstate(all="ignore"):
                result = self.function({name: each.copy() for name, each in inputs.items()})
        except Exception as error:
            raise ValueError(f"The reference raised {type(error).__name__} on other inputs.") from error
        return as_native(np.asarray(result)).reshape(-1)

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """Pickle as None: a user's function must not keep a Run from leaving its process."""
        return type(None), ()
