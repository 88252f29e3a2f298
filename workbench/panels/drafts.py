"""A user's edits of the shipped kernels, kept on disk so that they outlive the notebook's kernel."""

import json
import time
from pathlib import Path

from workbench.model.folders import data_folder, write_atomically

_VERSION = 1


class UnreadableDraft(Exception):
    pass


def load_draft(file: str) -> str | None:
    """A draft that cannot be read is moved aside, so that the next edit does not overwrite it."""
    path = _path(file)
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == _VERSION and isinstance(text := stored["text"], str):
            return text
        problem = "comes from a newer workbench"
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        problem = "is damaged"
    raise UnreadableDraft(f"Your draft of {file} {problem}. It is kept as {set_aside(file)}.")


def set_aside(file: str) -> Path:
    path = _path(file)
    return path.rename(path.with_name(f"{path.name}.{time.time_ns()}.kept"))


def save_draft(file: str, text: str) -> None:
    write_atomically(_path(file), json.dumps({"version": _VERSION, "text": text}).encode())


def discard_draft(file: str) -> None:
    _path(file).unlink(missing_ok=True)


def _path(file: str) -> Path:
    return data_folder() / "drafts" / f"{file}.json"
