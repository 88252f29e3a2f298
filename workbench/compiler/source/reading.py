"""A file's bytes as text."""

from pathlib import Path

from bs4.dammit import UnicodeDammit


def decoded(raw: bytes) -> str:
    """Decode UTF-16 where it has its mark, else UTF-8, else the cp1252 that an older Windows editor writes."""
    return UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_source(path: Path) -> str:
    return decoded(path.read_bytes())
