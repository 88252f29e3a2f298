"""A line of options as its words."""

import shlex
import sys


def split_words(line: str) -> list[str]:
    """Split as a shell does. On Windows a backslash belongs to a path, and escapes nothing."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)
