"""PTX for the driver to assemble, where the compiler's own machine code suits neither the card nor the driver."""

import re

from workbench.compiler.locations import Locator
from workbench.core.card import Card


def for_driver(ptx: str, card: Card, cuda: tuple[int, int]) -> bytes:
    """The PTX, claiming no later a card or release than there is. It ends in a NUL.

    CUDA 13 no longer compiles for cards before the T4, but their driver assembles its PTX, and names any instruction
    that the card or the release lacks.
    """

    def version(match: re.Match[str]) -> str:
        return ".version {}.{}".format(*min((int(match[1]), int(match[2])), _ptx_version(*cuda)))

    def target(match: re.Match[str]) -> str:
        return match[0] if int(match[1]) <= card.architecture else f".target sm_{card.architecture}"

    ptx = re.sub(r"(?m)^\.version (\d+)\.(\d+)", version, ptx, count=1)
    return re.sub(r"(?m)^\.target sm_(\d+)\w*", target, ptx, count=1).encode(errors="replace") + b"\0"


def source_line(image: bytes, ptx_line: int) -> int | None:
    """The user's line that a line of PTX came from."""
    ptx = image.decode(errors="replace")
    locator, line = Locator(ptx), None
    for text in ptx.split("\n")[:ptx_line]:
        if location := locator.read(text.strip()):
            line = location.line or line
    return line


def _ptx_version(major: int, minor: int) -> tuple[int, int]:
    """CUDA 11.x takes PTX 7.x, and so on. 12.6 brought no new version."""
    return major - 4, minor - (major == 12 and minor >= 6)
