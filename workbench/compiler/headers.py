"""Headers as texts, for folders that NVRTC may fail to open: on Windows it reads a path in a legacy code page.

NVRTC matches such a header by the exact name in the #include, and knows no folders. So each file is given once, under a
name made from its path, and the directives in it are rewritten to those names.
"""

import functools
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from workbench.compiler.source.reading import read_source
from workbench.system.folders import is_file

_NAMED = re.compile(r'((?:#[ \t]*include|__has_include[ \t]*\()[ \t]*)(["<])([^">\n]+)[">]')


def names_in(text: str) -> list[str]:
    """The headers that a text names itself, in any branch."""
    return [each[3] for each in _NAMED.finditer(text)]


class HeadersInMemory:
    def __init__(self, folders: Sequence[Path], left_alone: Collection[str]) -> None:
        """`left_alone` are the names that the compiler is given in another way."""
        self._folders, self._left_alone = folders, left_alone
        self._found: dict[tuple[str, Path | None], Path | None] = {}
        self.texts: dict[str, str] = {}

    def add(self, names: Iterable[str]) -> bool:
        """Add the headers that a source spells so, and all that they include. Say whether any was new."""
        before = len(self.texts)
        pending: list[Path] = []
        for name in names:
            if name not in self.texts and (path := self._locate(name, None)):
                self.texts[name] = f'#include "{_name_of(path)}"\n'
                pending.append(path)
        while pending:
            if (name := _name_of(path := pending.pop())) not in self.texts:
                self.texts[name] = self._rewritten(path, pending)
        return len(self.texts) > before

    def _rewritten(self, path: Path, included: list[Path]) -> str:
        def redirected(directive: re.Match[str]) -> str:
            if not (found := self._locate(directive[3], path.parent if directive[2] == '"' else None)):
                return directive[0]
            included.append(found)
            return f'{directive[1]}"{_name_of(found)}"'

        text = _text_of(path, path.stat().st_mtime_ns)
        spelled = re.sub(r'[\\"]', r"\\\g<0>", path.as_posix())
        return f'#line 1 "{spelled}"\n{_NAMED.sub(redirected, text)}\n'

    def _locate(self, name: str, beside: Path | None) -> Path | None:
        if (name, beside) not in self._found:
            folders = () if name in self._left_alone else (*filter(None, [beside]), *self._folders)
            paths = (Path(os.path.normpath(each / name)) for each in folders)
            self._found[name, beside] = next(filter(is_file, paths), None)
        return self._found[name, beside]


def _name_of(path: Path) -> str:
    return quote(os.fsencode(os.path.normcase(path)), safe="")


@functools.lru_cache(2048)
def _text_of(path: Path, modified: int) -> str:
    return read_source(path)
