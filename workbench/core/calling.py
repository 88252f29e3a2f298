"""Calls the functions of a description with whatever they ask for by name."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np


def call_by_name(
    role: str, function: Callable[..., Any], available: Mapping[str, Any], in_order: Sequence[Any] | None = None
) -> Any:
    call = bound_by_name(role, function, available, in_order)
    try:
        return call()
    except Exception as error:
        raise ValueError(f"{role} raised {type(error).__name__}: {error}") from error


def bound_by_name(
    role: str, function: Callable[..., Any], available: Mapping[str, Any], in_order: Sequence[Any] | None = None
) -> Callable[[], Any]:
    """Bind a function's arguments by name. One with other names, such as np.add, gets `in_order`."""
    try:
        return functools.partial(function, **_keywords(function, available))
    except LookupError as unknown:
        if in_order is None:
            raise ValueError(f"{role} asks for {unknown}. It may ask for {', '.join(available)}.") from None
        return functools.partial(function, *in_order)


def _keywords(function: Callable[..., Any], available: Mapping[str, Any]) -> dict[str, Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):
        raise LookupError("arguments without names") from None
    by_position = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.VAR_POSITIONAL)
    if isinstance(function, np.ufunc) or any(each.kind in by_position for each in parameters):
        raise LookupError("arguments without names")
    for each in parameters:
        if each.name not in available and each.default is each.empty and each.kind != each.VAR_KEYWORD:
            raise LookupError(each.name)
    if any(each.kind == each.VAR_KEYWORD for each in parameters):
        return dict(available)
    return {each.name: available[each.name] for each in parameters if each.name in available}
