"""Sizes as people type them."""

import re

_WHOLE_NUMBER = re.compile(r"[-+]?(\d{1,18}|\d{1,3}([,_]\d{3}){1,5})", re.ASCII)


def parse_size(name: str, text: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(text.strip()):
        raise ValueError(f"{name} must be a whole number, such as 6000, not {text!r}.")
    return int(text.replace(",", ""))
