"""The versions of a kernel that its author has kept, each in a file of its own."""

import contextlib
import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from workbench.core.operation import Values
from workbench.system.folders import data_file, move_aside, write_atomically
from workbench.system.locks import saving

ORIGINAL = "original"
_VERSION = 1
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Version:
    name: str
    source: str
    texts: Mapping[str, str]
    """Its launch, and any headers that it has edited, by their tabs."""
    settings: Values = field(default_factory=dict)
    """The macros and block sizes that it was kept with."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The lines of the tab `arguments` that it needs and the call does not give, by name."""
    kept_at: float = 0.0


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and (name := name.strip()) and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise ValueError(f"A version needs a name on one line, of at most {_LONGEST_NAME} characters.")
    if name in (ORIGINAL, "auto", "tune", "none"):
        raise ValueError(f"The name {name} has a meaning of its own. Choose another.")
    return name


def kept_versions(kernel: str) -> tuple[list[Version], list[str]]:
    """A kernel's versions, the oldest first, and a sentence for each file that cannot be read."""
    versions, problems = [], []
    for path in _files(kernel, "*.json"):
        try:
            versions.append(_read(path))
        except (OSError, ValueError) as error:
            problems.append(f"The version in {path} is not shown: {error}")
    return sorted(versions, key=lambda each: each.kept_at), problems


def removed_versions(kernel: str) -> list[Version]:
    """Those that were removed or replaced, the latest last."""
    versions = []
    for path in sorted(_files(kernel, "*.kept"), key=lambda each: each.name.split(".")[-2]):
        with contextlib.suppress(OSError, ValueError):
            versions.append(_read(path))
    return versions


def keep_version(kernel: str, version: Version) -> None:
    """Store a version. One of the same name gives up its place in the ladder to it, and is set aside."""
    path = _path(kernel, checked_name(version.name))
    with saving():
        kept_at = version.kept_at or time.time()
        if path.exists():
            with contextlib.suppress(ValueError):
                kept_at = _read(path).kept_at
            # A copy, so that the version is still there if the new one cannot be written.
            write_atomically(path.with_name(f"{path.name}.{time.time_ns()}.kept"), path.read_bytes())
        write_atomically(path, json.dumps({"version": _VERSION, **asdict(replace(version, kept_at=kept_at))}).encode())


def remove_version(kernel: str, name: str) -> None:
    """Take a version out of the ladder. Its file is set aside, and not deleted."""
    with saving(), contextlib.suppress(FileNotFoundError):
        move_aside(_path(kernel, name))


def _read(path: Path) -> Version:
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        stored = json.loads(path.read_bytes())
        if stored.pop("version") == _VERSION:
            found = Version(**stored)
            texts = [found.source, found.texts["launch"], *found.texts.values(), *found.arguments.values()]
            is_sound = all(isinstance(each, str) for each in texts) and isinstance(found.kept_at, int | float)
            if is_sound and checked_name(found.name) and all(type(each) is int for each in found.settings.values()):
                return found
    raise ValueError("it is damaged, or comes from a newer workbench.")


def _files(kernel: str, pattern: str) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        yield from data_file(f"versions/{kernel}").glob(pattern)


def _path(kernel: str, name: str) -> Path:
    return data_file(f"versions/{kernel}") / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.json"
