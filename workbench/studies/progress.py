"""One line that says how far a study has come, in a notebook or a terminal."""

import sys
from typing import Any, Self


class ProgressLine:
    def __init__(self) -> None:
        self._display: Any = None

    def __enter__(self) -> Self:
        ipython = sys.modules.get("IPython")
        if ipython and getattr(ipython.get_ipython(), "kernel", None):
            self._display = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self.show("")

    def show(self, text: str) -> None:
        if self._display:
            self._display.update({"text/plain": text}, raw=True)
        elif sys.stderr.isatty():
            print(f"\r{text[:79]:79}\r", end="", file=sys.stderr, flush=True)
