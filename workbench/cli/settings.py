"""The name=value words of a command line."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from workbench.ops.typed_sizes import parse_size

_OPTIONS = ("device", "seed", "timeout", "source", "budget", "rate")
_NOT_SIZES = ("operation", "variants", "sources", "arrays", "inspect", "cache")


def settings_in(pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or name.lower() in _NOT_SIZES:
            raise ValueError(f"Write sizes as name=value, such as inputs=785, not {pair!r}.")
        if name.lower() in _OPTIONS:
            raise ValueError(f"{name} is an option, not a size: write --{name.lower()}.")
        settings[name.lower()] = text
    return settings


def names_in(texts: Iterable[str]) -> list[str]:
    """The names in an option that may be repeated, and may hold commas."""
    return [name for text in texts for name in text.split(",") if name]


def sizes_in(settings: Mapping[str, str]) -> dict[str, Any]:
    return {name: text.lower() if name == "dtype" else parse_size(name, text) for name, text in settings.items()}


def values_in(settings: Mapping[str, str]) -> dict[str, Any]:
    """A sweep's values: 1,2,4 is a list, 780..790 a range with both ends, and 64..512..64 has a step."""
    return {name: text.lower() if name == "dtype" else _values(name, text) for name, text in settings.items()}


def _values(name: str, text: str) -> int | Sequence[int]:
    # No number starts with a zero, so a comma before one is inside a number.
    text = re.sub(r"(?<=\d),(?=0\d\d(?!\d))", "", text)
    if "," in text:
        return [parse_size(name, each) for each in text.split(",")]
    if ".." not in text:
        return parse_size(name, text)
    first, last, *steps = (parse_size(name, each) for each in text.split(".."))
    if len(steps) > 1 or min(steps, default=1) < 1 or last < first:
        raise ValueError(f"Write a range as {name}=first..last or first..last..step, going up, not {text!r}.")
    return range(first, last + 1, *steps)
