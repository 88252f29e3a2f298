"""The files that were handed in, in folders or in zips. Zips are read in memory, so no entry lands anywhere."""

import functools
import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Parts = tuple[str, ...]

_MOST_ZIP_BYTES, _MOST_ZIPS_DEEP = 256 << 20, 2
UNREADABLE = (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class File:
    parts: Parts
    """A zip counts as a folder, named without its ending."""
    open: Callable[[], IO[bytes]] | None = None
    """None for a link, which could lead to anyone's work."""
    problem: str | None = None
    """Why a zip or a folder could not be looked into."""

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
        yield File(parts, problem=f"{folder.name} cannot be read: {error.strerror}")
        return
    for entry in (each for each in entries if not _is_clutter(each.name)):
        own = (*parts, entry.name)
        # Links at the top are the instructor's.
        if entry.is_dir(follow_symlinks=not parts):
            yield from _in_folder(Path(entry.path), own)
        elif entry.is_file(follow_symlinks=not parts):
            yield from _opened_up(File(own, functools.partial(io.FileIO, entry.path)), depth=0)
        elif entry.is_symlink():
            yield File(own)


def _in_zip(archive: zipfile.ZipFile, parts: Parts, depth: int) -> Iterator[File]:
    for entry in archive.infolist():
        names = [each for each in entry.filename.replace("\\", "/").split("/") if each not in ("", ".")]
        if names and not (entry.is_dir() or any(map(_is_clutter, names))):
            opener = None if stat.S_ISLNK(entry.external_attr >> 16) else functools.partial(archive.open, entry)
            yield from _opened_up(File((*parts, *names), opener), depth)


def _opened_up(file: File, depth: int) -> Iterator[File]:
    *folders, name = file.parts
    if not (name.lower().endswith(".zip") and file.open and depth < _MOST_ZIPS_DEEP):
        yield file
        return
    parts = (*folders, name[:-4])
    try:
        if len(raw := file.read(_MOST_ZIP_BYTES + 1)) > _MOST_ZIP_BYTES:
            raise ValueError(f"it is over {_MOST_ZIP_BYTES >> 20} MiB")
        archive = zipfile.ZipFile(io.BytesIO(raw))
    except UNREADABLE as error:
        yield File(parts, problem=f"{name} cannot be read: {error}")
    else:
        yield from _in_zip(archive, parts, depth + 1)
