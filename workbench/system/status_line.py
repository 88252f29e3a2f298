"""One line that says how far long work has come, in a notebook or a terminal."""

import math
import sys
import time
from typing import Any, Self

_SECONDS_BETWEEN_LINES = 5


class StatusLine:
    def __init__(self, in_a_log: bool = False) -> None:
        """With `in_a_log`, output that is no terminal gets a line now and then."""
        self._display: Any = None
        self._bar: Any = None
        self._next_logged = 0.0 if in_a_log else math.inf

    def __enter__(self) -> Self:
        ipython = sys.modules.get("IPython")
        if ipython and getattr(ipython.get_ipython(), "kernel", None):
            self._display = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
        elif sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(bar_format="{desc}", leave=False, dynamic_ncols=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self.show("")
        if self._bar is not None:
            self._bar.close()

    def show(self, text: str) -> None:
        if self._display:
            self._display.update({"text/plain": text}, raw=True)
        elif self._bar is not None:
            self._bar.set_description_str(text)
        elif text and time.monotonic() >= self._next_logged:
            self._next_logged = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(text, file=sys.stderr, flush=True)
