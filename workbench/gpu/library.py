"""The vendor's libraries, reached through PyTorch, as peers for our kernels. Nothing else needs PyTorch."""

import functools
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.nn import functional, grad

from workbench.model.job import Array

Route = Callable[[Any], Any]


def _moments(t: Any) -> Any:
    mean = torch.addmm(t.m_b, t.m_x, t.m_w.T)
    variance = torch.addmm(t.v_b, t.v_x, torch.addcmul(t.v_w, t.m_w, t.m_w).T)
    return mean, variance.addmm_(t.m_x * t.m_x, t.v_w.T)


def _moments_transposed(t: Any) -> Any:
    return t.m_w @ t.m_x.T, (torch.addcmul(t.v_w, t.m_w, t.m_w) @ t.v_x.T).addmm_(t.v_w, (t.m_x * t.m_x).T)


_ARITHMETIC = {"add": torch.add, "subtract": torch.sub, "multiply": torch.mul, "divide": torch.div}
# Each is given the inputs and sizes as attributes. The first gives exactly the operation's output. The others are
# let off a bias or a transposition, since the library picks its kernel by the operands' layout, and often badly.
_ROUTES: dict[str, list[Route]] = {
    "linear": [lambda t: functional.linear(t.x, t.w, t.b), lambda t: t.x @ t.w.T, lambda t: t.w @ t.x.T],
    **{
        f"{name}{form}": [functools.partial(lambda function, t: function(t.a, t.b), function)]
        for name, function in _ARITHMETIC.items()
        for form in ("", "_scalar")
    },
    "bias_add_tiled": [lambda t: t.x + t.b],
    "bias_add_repeated": [lambda t: t.x + t.b[:, None]],
    "relu": [lambda t: t.x.relu()],
    "leaky_relu": [lambda t: functional.leaky_relu(t.x)],
    "sigmoid": [lambda t: t.x.sigmoid()],
    "tanh": [lambda t: t.x.tanh()],
    "sum": [lambda t: t.x.sum()],
    "max": [lambda t: t.x.max()],
    "argmax": [lambda t: t.x.argmax()],
    "dot": [lambda t: t.x @ t.y],
    "softmax": [lambda t: t.x.softmax(1)],
    "matvec": [lambda t: t.a @ t.x],
    "matvec_transposed": [lambda t: t.x @ t.a, lambda t: t.a.T @ t.x],
    "outer": [lambda t: torch.outer(t.x, t.y)],
    "transpose": [lambda t: t.x.T.clone(memory_format=torch.contiguous_format)],
    "matmul": [lambda t: t.a @ t.b],
    "linear_input_grad": [lambda t: t.dy @ t.w, lambda t: t.w.T @ t.dy.T],
    "linear_weight_grad": [lambda t: t.dy.T @ t.x, lambda t: t.x.T @ t.dy],
    "linear_bias_grad": [lambda t: t.dy.sum(0)],
    "linear_moments": [_moments, _moments_transposed],
    "relu_moments": [lambda t: (t.m_x.relu(), torch.where(t.m_x > 0, t.v_x, 0.0))],
    "conv2d": [lambda t: functional.conv2d(t.x, t.w, None, t.stride, t.pad)],
    "conv2d_input_grad": [
        lambda t: grad.conv2d_input((t.batch, t.channels, t.height, t.width), t.w, t.dy, t.stride, t.pad)
    ],
    "conv2d_weight_grad": [
        lambda t: grad.conv2d_weight(t.x, (t.filters, t.channels, t.size, t.size), t.dy, t.stride, t.pad)
    ],
    "conv2d_bias_grad": [lambda t: t.dy.sum((0, 2))],
    "sgd": [lambda t: torch.add(t.w, t.dw, alpha=-t.rate)],
    "scan": [lambda t: t.x.cumsum(0)],
}


def prepared(
    operation: str, arrays: Mapping[str, Array], sizes: Mapping[str, int], card: int
) -> tuple[Array, list[Callable[[Any], None]]]:
    """The first route's first output, and for each route a function that queues it on a PyCUDA stream."""
    torch.cuda.set_device(card)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.cuda.empty_cache()
    tensors = {
        name: torch.from_numpy(np.array(each)).cuda() if each.ndim else each.item() for name, each in arrays.items()
    }
    operands, routes = SimpleNamespace(**sizes, **tensors), _ROUTES.get(operation)
    if routes is None:
        return np.zeros(0), []

    def queue(route: Route, stream: Any) -> None:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
            route(operands)

    result = routes[0](operands)
    output = (result[0] if isinstance(result, tuple) else result).cpu().numpy()
    return output, [functools.partial(queue, route) for route in routes]
