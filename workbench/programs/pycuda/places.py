"""Where in a script a call is made, and where its kernels' lines stand."""

import difflib
import linecache
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FrameType, TracebackType

from workbench.compiler.source.flattening import Origin
from workbench.compiler.source.reading import read_source
from workbench.programs.sites import Site

_TARGET = re.compile(r"\s*([\w.\[\]]+)\s*=(?!=)")
_MOST_NEIGHBOURS = 50

_paths: dict[str, str] = {}


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("workbench.", "importlib.", "runpy"))


def own_traceback(error: BaseException) -> TracebackType | None:
    """An exception's traceback without the workbench's frames."""
    shown = None
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        shown = shown if is_ours(frame) else TracebackType(shown, frame, frame.f_lasti, line)
    return shown


def _callers(innermost: FrameType | None = None) -> Iterator[tuple[str, int]]:
    stack = traceback.walk_stack(innermost or sys._getframe())
    return ((frame.f_code.co_filename, line) for frame, line in stack if not is_ours(frame))


def label_of(path: str) -> str:
    """A file's name as it was given, or a notebook's cell by its number."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    cell = shell and shell.compile.format_code_name(path)
    _paths[label := cell[1] if cell else path] = path
    return label


def text_at(label: str | None, line: int | None) -> str:
    return linecache.getline(_paths.get(label or "", label or ""), line or 0)


def site_of(call: str, innermost: FrameType | None = None) -> Site:
    """The script's line that led here. What it assigns to names an allocation."""
    path, line = next(_callers(innermost), ("", 0))
    target = _TARGET.match(linecache.getline(path, line))
    return Site(label_of(path) or None, line or None, call, (target[1],) if target else ())


def origins_of(source: str) -> list[Origin]:
    """For each line of a kernel's source, the line of the script, cell or file that it came from."""
    wanted = [each.strip() for each in source.split("\n")]
    telling = max(1, sum(len(each) > 3 for each in wanted))
    best, (path, line) = list[Origin](), next(_callers(), ("", 0))
    most = telling / 2 - 0.1
    for file, lines, near in _candidates():
        offsets = _offsets(wanted, [each.strip() for each in lines], near)
        if (count := sum(len(wanted[at]) > 3 for at in offsets)) > most:
            most, offset, best = count, offsets[min(offsets)], []
            for at in range(len(wanted)):
                offset = offsets.get(at, offset)
                best.append(Origin(label_of(file), max(1, at + offset + 1)))
        if most >= telling:
            break
    return best or [Origin(label_of(path), line)] * len(wanted)


def _candidates() -> Iterator[tuple[str, Sequence[str], int]]:
    """The files that a source may be written in, the likeliest first, each with the line that it is likely near."""
    path, line = next(_callers(), ("", 0))
    yield path, linecache.getlines(path), line
    cells = [each for each in reversed(list(linecache.cache)) if label_of(each) != each]
    yield from ((each, linecache.getlines(each), 0) for each in cells[:_MOST_NEIGHBOURS])
    for each in [*Path(path).parent.glob("*.cu"), *Path().glob("*.cu")][:_MOST_NEIGHBOURS]:
        yield str(each), read_source(each).split("\n"), 0


def _offsets(wanted: list[str], lines: list[str], near: int) -> dict[int, int]:
    """How far down the file each line lies that is found in it."""
    matcher = difflib.SequenceMatcher(lambda line: len(line) <= 3, wanted, lines, autojunk=False)
    offsets = {a + step: b - a for a, b, size in matcher.get_matching_blocks() for step in range(size)}
    # The first and the last may share their lines with the quotes.
    for at in {0, len(wanted) - 1} - offsets.keys():
        if len(wanted[at]) > 3 and (holders := [b for b, line in enumerate(lines) if wanted[at] in line]):
            expected = at + offsets[min(offsets, key=lambda each: abs(each - at))] if offsets else near - 1
            offsets[at] = min(holders, key=lambda each: abs(each - expected)) - at
    return offsets
