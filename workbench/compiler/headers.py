"""Headers as texts, for folders that NVRTC may fail to open: on Windows it reads a path in a legacy code page.

NVRTC matches such a header by the exact name in the #include, and knows no folders. So each file is given once, under
an alias in ASCII, and the directives in it are rewritten to those aliases.
"""

import functools
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.compiler.base import Compilation
from workbench.compiler.source.reading import read_source
from workbench.system.folders import is_file

_NAMED = re.compile(r'((?:#[ \t]*include|__has_include[ \t]*\()[ \t]*)(["<])([^">\n]+)[">]')
_ALIAS = r"header_[0-9a-f]{16}\.h"


class HeadersInMemory:
    def __init__(self, source: str, folders: Sequence[Path], left_alone: Collection[str]) -> None:
        """`left_alone` are the names that the compiler is given in another way."""
        self._folders, self._left_alone = folders, left_alone
        self._found: dict[tuple[str, Path | None], Path | None] = {}
        self._paths: dict[str, Path] = {}
        self._unread: list[str] = []
        self.texts: dict[str, str] = {}
        # The source keeps its own spellings where it can, since diagnostics quote it.
        self.source = _NAMED.sub(lambda each: each[0] if each[3].isascii() else self._redirected(each, None), source)
        self.add(each[3] for each in _NAMED.finditer(source))

    def add(self, names: Iterable[str]) -> bool:
        """Add the headers that are spelled so, and all that they include. Say whether any was new."""
        before = len(self.texts)
        for name in names:
            if alias := self._alias_for(name, None):
                self.texts[name] = f'#include "{alias}"\n'
        while self._unread:
            path = self._paths[alias := self._unread.pop()]
            redirected = functools.partial(self._redirected, beside=path.parent)
            self.texts[alias] = _NAMED.sub(redirected, _text_of(path, path.stat().st_mtime_ns)) + "\n"
        return len(self.texts) > before

    def with_paths(self, compilation: Compilation) -> Compilation:
        """The log and the code with each header's path in place of its alias."""

        def path_of(alias: re.Match[str]) -> str:
            return str(self._paths.get(alias[1], alias[1]))

        def escaped(alias: re.Match[str]) -> str:
            raw = re.sub(rb'[^ -~]|["\\]', lambda each: b"\\%03o" % each[0][0], os.fsencode(path_of(alias)))
            return f'"{raw.decode()}"'

        log, ptx = compilation.log, compilation.ptx
        return replace(
            compilation, log=re.sub(f"({_ALIAS})", path_of, log), ptx=re.sub(rf'"[^"\n]*({_ALIAS})"', escaped, ptx)
        )

    def _redirected(self, directive: re.Match[str], beside: Path | None) -> str:
        alias = self._alias_for(directive[3], beside if directive[2] == '"' else None)
        return f'{directive[1]}"{alias}"' if alias else directive[0]

    def _alias_for(self, name: str, beside: Path | None) -> str | None:
        if (name, beside) not in self._found:
            folders = () if name in self._left_alone else (*filter(None, [beside]), *self._folders)
            paths = (Path(os.path.normpath(each / name)) for each in folders)
            self._found[name, beside] = next(filter(is_file, paths), None)
        if (path := self._found[name, beside]) is None:
            return None
        alias = f"header_{hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:16]}.h"
        if alias not in self._paths:
            self._paths[alias] = path
            self._unread.append(alias)
        return alias


@functools.lru_cache(2048)
def _text_of(path: Path, modified: int) -> str:
    return read_source(path)
