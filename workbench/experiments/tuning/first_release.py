"""Keeps the first release's cached verdicts valid for kernels that have since only been respelt.

first_release.json has such files, by a digest of today's text, with the lines that differed. In float32 each
assembles to the same bytes either way. Any further edit changes the digest, and so ends its entry's effect.
"""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any


@functools.cache
def _respelt() -> Any:
    return json.loads(Path(__file__).with_suffix(".json").read_bytes())


def as_first_released(text: str) -> str:
    """The text that a shipped file had then, which is empty if it was not needed. Any other text stays as it is."""
    lines = text.splitlines(keepends=True)
    entry = _respelt().get(hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16], {"lines": []})
    for start, end, old in reversed(entry["lines"]):
        lines[start:end] = [old]
    return "".join(lines)
