"""The vendor's libraries, reached through PyTorch, as peers for our kernels. Nothing else needs PyTorch."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from workbench.backends.gpu.drivers.base import Stream
from workbench.core.calling import bound_by_name
from workbench.core.formats import BFLOAT16
from workbench.core.job import Array


def prepared(
    routes: Mapping[str, Callable[..., Any]], values: Mapping[str, Any], card: int
) -> tuple[Array, dict[str, Callable[[Stream], None]]]:
    """The first route's first output, and for each route that can run a function that queues it on a stream."""
    torch.cuda.set_device(card)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.cuda.empty_cache()
    named = {"torch": torch} | {
        name: _tensor(each).cuda() if np.ndim(each) else np.asarray(each).item() for name, each in values.items()
    }
    calls = {name: bound_by_name("library", each, named) for name, each in routes.items()}

    def queue(call: Callable[[], Any], stream: Stream) -> None:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
            call()

    result = next(iter(calls.values()))()
    output = (result[0] if isinstance(result, tuple) else result).cpu()
    output = output.float() if output.dtype == torch.bfloat16 else output
    return output.numpy(), {name: functools.partial(queue, each) for name, each in calls.items() if _can_run(each)}


def _can_run(call: Callable[[], Any]) -> bool:
    """A route that insists on one of the library's kernels fails on a card or a shape that this lacks."""
    try:
        call()
    except RuntimeError:
        return False
    return True


def _tensor(array: Array) -> Any:
    if array.dtype == BFLOAT16:
        return torch.from_numpy(np.array(array).view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(np.array(array))
