"""The files that were handed in, in folders or in zips. Zips are read in memory, so no entry lands anywhere."""

import contextlib
import functools
import io
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

Parts = tuple[str, ...]

_CODE = (".cu", ".cpp", ".cc", ".c", ".ipynb")
_ARCHIVES = (".tar", ".gz", ".tgz", ".rar", ".7z", ".zip")
_UTF_8_FLAG = 0x800
_MOST_ZIP_BYTES, _MOST_ZIPS_DEEP = 256 << 20, 2
UNREADABLE = (
    OSError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    EOFError,
    NotImplementedError,
    ValueError,
)


@dataclass(frozen=True)
class File:
    names: Parts
    """Those of the folders and zips that it lies in, and its own."""
    open: Callable[[], IO[bytes]] | None = None
    """None for a link, which could lead to anyone's work."""
    problem: str | None = None
    """Why a zip or a folder could not be looked into."""
    is_hidden: bool = False

    @property
    def path(self) -> str:
        return "/".join(self.names)

    @property
    def parts(self) -> Parts:
        """Its names, with a zip as a folder that is named without its ending."""
        folders = len(self.names) - (not self.problem)
        return (*(re.sub(r"(?i)\.zip$", "", each) for each in self.names[:folders]), *self.names[folders:])

    @property
    def suffix(self) -> str:
        return PurePath(self.path).suffix.lower()

    @property
    def is_readable_kind(self) -> bool:
        return self.suffix in (*_CODE, ".cuh", ".h", ".py", ".txt", "")

    @property
    def may_be_work(self) -> bool:
        return not self.is_hidden and (self.suffix in (*_CODE, *_ARCHIVES) or bool(self.problem))

    def read(self, most: int) -> bytes:
        assert self.open
        with self.open() as file:
            return file.read(most)


def files_in(path: Path) -> Iterator[File]:
    if path.is_dir():
        return _in_folder(path, ())
    if not path.exists():
        raise ValueError(f"{path} is not there.")
    try:
        return _in_zip(zipfile.ZipFile(io.BytesIO(path.read_bytes())), (), depth=0)
    except UNREADABLE as error:
        raise ValueError(f"{path} is neither a folder nor a zip that can be read: {error}") from None


def _is_clutter(name: str) -> bool:
    """Whether a name is hidden or the system's own, or is .. in a zip."""
    return name.startswith(".") or name == "__MACOSX"


def _in_folder(folder: Path, parts: Parts) -> Iterator[File]:
    try:
        entries = sorted(os.scandir(folder), key=lambda each: each.name)
    except OSError as error:
        if not parts:
            raise
        yield File(parts, problem=f"{folder.name} cannot be read: {error.strerror}")
        return
    for entry in entries:
        own = (*parts, entry.name)
        if _is_clutter(entry.name):
            yield File(own, is_hidden=True)
        # Links at the top are the instructor's.
        elif entry.is_dir(follow_symlinks=not parts):
            yield from _in_folder(Path(entry.path), own)
        elif entry.is_file(follow_symlinks=not parts):
            yield from _opened_up(File(own, functools.partial(io.FileIO, entry.path)), depth=0)
        elif entry.is_symlink():
            yield File(own)


def _in_zip(archive: zipfile.ZipFile, parts: Parts, depth: int) -> Iterator[File]:
    hidden: dict[Parts, None] = {}
    for entry in archive.infolist():
        names = [each for each in _name_of(entry).replace("\\", "/").split("/") if each not in ("", ".")]
        if clutter := [at for at, each in enumerate(names) if _is_clutter(each)]:
            hidden[*parts, *names[: clutter[0] + 1]] = None
        elif names and not entry.is_dir():
            opener = None if stat.S_ISLNK(entry.external_attr >> 16) else functools.partial(archive.open, entry)
            yield from _opened_up(File((*parts, *names), opener), depth)
    yield from (File(each, is_hidden=True) for each in hidden)


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS and others write names in UTF-8, without the flag that says so."""
    with contextlib.suppress(UnicodeError):
        return entry.filename if entry.flag_bits & _UTF_8_FLAG else entry.filename.encode("cp437").decode()
    return entry.filename


def _opened_up(file: File, depth: int) -> Iterator[File]:
    if not (file.suffix == ".zip" and file.open and depth < _MOST_ZIPS_DEEP):
        yield file
        return
    try:
        if len(raw := file.read(_MOST_ZIP_BYTES + 1)) > _MOST_ZIP_BYTES:
            raise ValueError(f"it is over {_MOST_ZIP_BYTES >> 20} MiB")
        archive = zipfile.ZipFile(io.BytesIO(raw))
        if all(each.is_dir() for each in archive.infolist()):
            raise ValueError("it holds no file")
    except UNREADABLE as error:
        yield File(file.names, problem=f"{file.names[-1]} cannot be read: {error}")
    else:
        yield from _in_zip(archive, file.names, depth + 1)
