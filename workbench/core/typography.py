"""Undoes what slides, web pages and editors do to code. Lines keep their numbers, and strings their contents."""

import functools
import re

# An unclosed one runs to the end, so that no stretch of the text is searched twice.
_COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)"
_RAW_STRING = r"""R"(?P<fence>\w{0,16})\(.*?(?:\)(?P=fence)"|\Z)"""
_QUOTED = r""" "(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'? """.strip()
_SEPARATED_DIGITS = r"(?<![\w'])\d\w*+(?:'\w++)++"
COMMENT_OR_LITERAL = re.compile(f"{_COMMENT}|{_RAW_STRING}|{_QUOTED}|{_SEPARATED_DIGITS}", re.DOTALL)
_SPACES = "\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_INVISIBLE = "\ufeff\u00ad\u200b\u200c\u200d\u200e\u200f\u2060"
_IN_CODE = str.maketrans(
    dict.fromkeys(_SPACES, " ")
    | dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("\u2212\u2010\u2011\u2013", "-")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2018\u2019", "'")
)
_CURLY_STRING = r'[\u201c\u201d\u201e](?P<inside>(?:\\.|[^\u201c\u201d"\\\n])*+)(?P<end>[\u201c\u201d"]?)'
_PIECE = re.compile(rf"(?P<kept>{COMMENT_OR_LITERAL.pattern})|{_CURLY_STRING}|[^\0-\x7f]", re.DOTALL)
# Compilers stop at a NUL, and only Python takes the others for the end of a line.
_CONTROLS = re.compile("[\0\v\f\x1a\x1c-\x1e\x85\u2028\u2029]")


@functools.lru_cache(32)
def as_typed(text: str) -> str:
    text = _CONTROLS.sub(" ", re.sub(r"\r\n?", "\n", text))
    return text if text.isascii() else _PIECE.sub(_plain, text.encode(errors="replace").decode())


def _plain(piece: re.Match[str]) -> str:
    if piece["inside"] is not None:
        return '"' + piece["inside"] + '"' * len(piece["end"])
    return piece["kept"] or piece[0].translate(_IN_CODE)
