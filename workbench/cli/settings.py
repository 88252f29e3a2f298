"""The name=value words of a command line."""

import re
from collections.abc import Iterable, Mapping, Sequence

from workbench.ops.sizes import parse_size

_OPTIONS = ("device", "seed", "timeout", "source")
_NOT_SIZES = ("operation", "variants", "sources", "arrays", "inspect")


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


def sizes_in(settings: Mapping[str, str]) -> dict[str, int]:
    return {name: parse_size(name, text) for name, text in settings.items()}


def values_in(settings: Mapping[str, str]) -> dict[str, int | Sequence[int]]:
    """For a sweep, where 1,2,4 is a list, 780..790 a range with both its ends, and 64..512..64 one with a step."""
    return {name: _values(name, text) for name, text in settings.items()}


def _values(name: str, text: str) -> int | Sequence[int]:
    if re.search(r",0\d", text):
        raise ValueError(f"In a sweep, commas separate values. Write {name}={text} with no commas inside a number.")
    if "," in text:
        return [parse_size(name, each) for each in text.split(",")]
    if ".." not in text:
        return parse_size(name, text)
    first, last, *steps = (parse_size(name, each) for each in text.split(".."))
    if len(steps) > 1 or min(steps, default=1) < 1 or last < first:
        raise ValueError(f"Write a range as {name}=first..last or first..last..step, going up, not {text!r}.")
    return range(first, last + 1, *steps)
