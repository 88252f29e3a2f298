"""A file's bytes as text."""

import codecs
from pathlib import Path


def decoded(raw: bytes) -> str:
    """UTF-16 where it has its mark; else UTF-8; else what an older Windows editor writes."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def read_source(path: Path) -> str:
    return decoded(path.read_bytes())
