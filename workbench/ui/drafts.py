"""A user's edits, kept on disk so that they outlive the notebook's kernel."""

import contextlib
import hashlib
import json
from pathlib import Path

from workbench.core.operation import Variant, traits_of
from workbench.ops.sources import is_shipped, text_of
from workbench.system.folders import data_file, kept_beside, move_aside, remove_file, write_atomically

_VERSION = 1
_OF_VERSIONS = "own-versions"


class UnreadableDraft(Exception):
    pass


def draft_name(operation: str, variant: Variant) -> str:
    """A variant's draft's name. A user's own goes by its text, so that no draft hides a change to it."""
    if is_shipped(variant):
        return f"{operation}/{Path(variant.source).name}"
    return f"own/{operation}/{digest_of(text_of(variant))}.cu"


def launch_name(variant: Variant) -> str:
    """What a shipped variant's launch is kept under. A rung for 16 bits may share its name with one for floats."""
    return variant.name + "_16" * traits_of(variant).only_in_16_bits


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def version_draft_name(kernel: str, version: str, tab: str, original: str) -> str:
    """The name of a draft of one tab of a version. Those for the tab's earlier texts lie beside it."""
    return f"{_OF_VERSIONS}/{kernel}/{digest_of(f'{version}/{tab}')}/{digest_of(original)}"


def load_draft(file: str) -> str | None:
    """Read a draft. An unreadable one is moved aside, so that the next edit does not overwrite it."""
    path = _path(file)
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == _VERSION and isinstance(text := stored["text"], str):
            return text
        problem = "comes from a newer workbench"
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError, RecursionError):
        problem = "is damaged"
    raise UnreadableDraft(f"Your draft of {file} {problem}. It is kept as {set_aside(file)}.")


def saved_texts(file: str) -> dict[str, float]:
    """The draft's text and those that were set aside, with their times.

    For a version they include the drafts of what it was before, as when its cell has been changed since.
    """
    texts, paths = {}, [*kept_beside(_path(file)), _path(file)]
    with contextlib.suppress(OSError):
        paths = list(_path(file).parent.glob("*.json*")) if file.startswith(f"{_OF_VERSIONS}/") else paths
    for path in paths:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            if isinstance(text := json.loads(path.read_bytes())["text"], str):
                texts[text] = path.stat().st_mtime
    return texts


def set_aside(file: str) -> Path:
    return move_aside(_path(file))


def save_draft(file: str, text: str) -> None:
    write_atomically(_path(file), json.dumps({"version": _VERSION, "text": text}).encode())


def discard_draft(file: str) -> None:
    remove_file(_path(file))


def _path(file: str) -> Path:
    return data_file(f"drafts/{file}.json")
