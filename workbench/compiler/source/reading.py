"""A file's bytes as text."""

from pathlib import Path


def decoded(raw: bytes) -> str:
    """Decode UTF-16 where it has its mark, else UTF-8, else the cp1252 that an older Windows editor writes."""
    if raw.isascii():
        return raw.decode()  # the import below would add a fifth to every worker's start
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_source(path: Path) -> str:
    return decoded(path.read_bytes())
