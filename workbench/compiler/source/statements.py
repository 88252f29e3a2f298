"""The statements of a function's body, read from its tokens alone: no macro is expanded and no type is known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(r"[A-Za-z_]\w*|\.?\d[\w.']*|->|::|&&|\+\+|--|[-+*/%&|^!=]=|\S")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
LOOPS = ("for", "while", "do")
NOT_TYPES = {
    "return", "else", "do", "case", "goto", "break", "continue", "delete", "throw", "sizeof", "asm", "__asm__",
    "if", "for", "while", "switch", "using", "namespace", "static_assert", "operator", "and", "or", "not", "default",
}  # fmt: skip
_POINTER_WORDS = {"*", "&", "&&", "const", "volatile", "__restrict__", "__restrict"}
_ATTRIBUTES = {"__align__", "alignas", "__attribute__", "__builtin_align__", "decltype"}
_DEEPEST = 100


class Tokens:
    """Of code whose comments and strings are blank. A token is known by its position in the list."""

    def __init__(self, code: str, start: int, end: int) -> None:
        found = list(_TOKEN.finditer(code, start, end))
        self.words, self.spans = [each[0] for each in found], [each.span() for each in found]
        self.partners: dict[int, int] = {}
        unclosed: list[int] = []
        for at, word in enumerate(self.words):
            if word in _CLOSERS:
                unclosed.append(at)
            elif unclosed and word == _CLOSERS[self.words[unclosed[-1]]]:
                self.partners[at], self.partners[unclosed[-1]] = unclosed[-1], at
                unclosed.pop()

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def after(self, at: int) -> int:
        """The next token, beyond the brackets that this one opens."""
        return max(at, self.partners.get(at, at)) + 1

    def level(self, start: int, end: int) -> Iterator[int]:
        """The tokens from `start` up to `end`, but for those within brackets."""
        while start < end:
            yield start
            start = self.after(start)


@dataclass
class Statement:
    kind: str
    """Its keyword, `{` for a block, or nothing for a declaration or an expression."""
    start: int
    end: int
    """Past its last token."""
    inner: list["Statement"] = field(default_factory=list)
    """A block's statements, the branches of an if, a loop's body, or the bodies of an expression's lambdas."""

    def walk(self) -> Iterator["Statement"]:
        yield self
        for each in self.inner:
            yield from each.walk()


@dataclass(frozen=True)
class Declarator:
    name: int
    is_array: bool
    has_value: bool


def statement_at(tokens: Tokens, start: int, limit: int, depth: int = 0) -> Statement:
    word = tokens[start]

    def next_at(at: int, limit: int = limit) -> Statement:
        return statement_at(tokens, at, limit, depth + 1)

    if depth > _DEEPEST or start >= limit:
        return Statement("", start, max(limit, start + 1))
    if word == "{":
        block = Statement("{", start, tokens.after(start))
        while (at := block.inner[-1].end if block.inner else start + 1) < block.end - 1:
            block.inner.append(next_at(at, block.end - 1))
        return block
    if word in ("if", "for", "while", "switch"):
        inner = [next_at(tokens.after(start + 1 + (tokens[start + 1] == "constexpr")))]
        if word == "if" and tokens[inner[0].end] == "else":
            inner.append(next_at(inner[0].end + 1))
        return Statement(word, start, inner[-1].end, inner)
    if word == "do":
        body = next_at(start + 1)
        return Statement(word, start, tokens.after(body.end + 1) + 1, [body])
    if word == "_Pragma":
        return next_at(tokens.after(start + 1))
    found = Statement(word if word in ("return", "goto") else "", start, limit)
    is_label = word == "case" or tokens[start + 1] == ":"
    for at in tokens.level(start, limit):
        # A macro that opens a loop has its block straight after it, and no semicolon.
        ends_macro = tokens[at] == "{" and tokens[start + 1] == "(" and tokens.after(start + 1) == at
        if tokens[at] == ";" or (is_label and tokens[at] == ":") or ends_macro:
            found.kind, found.end = "macro" if ends_macro else found.kind, tokens.after(at)
            break
    at = start if word not in ("struct", "class", "union", "enum") else found.end
    while at < found.end:
        if tokens[at] == "{" and ";" in tokens.words[at : tokens.after(at)]:
            found.inner.append(next_at(at))
        at = tokens.after(at) if tokens[at] == "{" else at + 1
    return found


def declarators(tokens: Tokens, start: int, end: int) -> list[Declarator]:
    """What the tokens declare, if they are a declaration of variables. `end` is at its semicolon."""
    at, names = start, 0
    while at < end and (word := tokens[at]) not in NOT_TYPES:
        if word in _ATTRIBUTES:
            at, names = tokens.after(at + 1), names + (word == "decltype")
        elif word == "<" and names:
            at = _past_template_arguments(tokens, at, end)
        elif word.isidentifier() and names and tokens[at - 1] != "::" and _follows_a_name(tokens, at + 1):
            break
        elif word.isidentifier() or word == "::" or (names and word in _POINTER_WORDS):
            at, names = at + 1, names + 1
        else:
            return []
    found = []
    while at < end and tokens[at].isidentifier() and tokens[at] not in NOT_TYPES and _follows_a_name(tokens, at + 1):
        stop = next((each for each in tokens.level(at, end) if tokens[each] == ","), end)
        rest = [each for each in tokens.level(at + 1, stop) if tokens[each - 1] not in _ATTRIBUTES]
        found.append(Declarator(at, tokens[at + 1] == "[", any(tokens[each] in "={(:" for each in rest)))
        if any(tokens[each] == "<" for each in rest) and ">" in tokens.words[stop:end]:
            break  # the comma may be a template's
        at = next((each for each in range(stop + 1, end) if tokens[each] not in _POINTER_WORDS), end)
    return found


def _follows_a_name(tokens: Tokens, at: int) -> bool:
    return tokens[at] in (";", ",", "=", "[", "(", "{") or (
        tokens[at] in _ATTRIBUTES and tokens[tokens.after(at + 1)] in (";", ",", "=")
    )


def _past_template_arguments(tokens: Tokens, start: int, end: int) -> int:
    depth = 0
    for at in tokens.level(start, end):
        if not (depth := depth + (tokens[at] == "<") - (tokens[at] == ">")):
            return at + 1
    return end
