"""Takes the host's half out of a whole program, which NVRTC would reject. Lines keep their numbers."""

import re
from collections.abc import Collection, Iterator

from workbench.compiler.source.outline import DIRECTIVE, Declaration, Outline
from workbench.compiler.source.text import blanked, without_comments

# Not of a destructor, which a kernel's parameter needs.
_NAME = r"(?:(?!operator)[^(=~])*+(?:operator\s*(?:\(\s*\))?[^(]*)?"
_SIGNATURE = re.compile(_NAME + r"\((?:[^()]|\([^()]*\))*+\)(?:\s*(?:const|noexcept)\b)*")
_OPENING = re.compile(r"\A(?:template\s*<(?:[^<>]|<[^<>]*>)*+>\s*|extern\s+)*+")
_CONSTANT = re.compile(r"(?:static\s+)?(?:const|constexpr|typedef|enum)\b")


class HostCode:
    """A source that loses its host code step by step. A function is deleted first, so that no overload stands in."""

    def __init__(self, text: str) -> None:
        self.outline, self._plain = Outline(text), without_comments(text)
        self._edits: dict[Declaration, str] = {}
        self._gone: set[Declaration] = set()
        self._dropped_lines: set[int] = set()

    def take_out_at(self, lines: Collection[int]) -> list[Declaration]:
        """Goes one step further with each declaration on these lines that is no business of the device's."""
        found = [each for top in self.outline.declarations for each in _host_code(top, lines) if each not in self._gone]
        # Where a constant shares its line with something else, that is the likelier cause.
        shared = {each.lines for each in found if not _CONSTANT.match(each.head)}
        found = [each for each in found if not (_CONSTANT.match(each.head) and each.lines in shared)]
        for each in found:
            if each in self._edits or (edit := self._neutralised(each)) is None:
                edit = self._blank(each.start, each.end)
                self._gone.add(each)
            self._edits[each] = edit
        return found

    def remove(self, declarations: Collection[Declaration]) -> None:
        self._edits |= {each: self._blank(each.start, each.end) for each in declarations}
        self._gone.update(declarations)

    def drop_line(self, line: int) -> None:
        self._dropped_lines.add(line)

    @property
    def text(self) -> str:
        pieces, done = [], 0
        for each in sorted(self._edits, key=lambda each: each.start):
            if each.start >= done:
                pieces += [self._plain[done : each.start], self._edits[each]]
                done = each.end
        lines = "".join([*pieces, self._plain[done:]]).split("\n")
        return "\n".join("" if number in self._dropped_lines else each for number, each in enumerate(lines, start=1))

    def names_in(self, declaration: Declaration) -> set[str]:
        """The names that a declaration may declare."""
        is_enum = declaration.head.startswith("enum")
        code = self.outline.code[declaration.start : declaration.end] if is_enum else declaration.head.partition("(")[0]
        return set(re.findall(r"\b[A-Za-z_]\w*+" + ("" if is_enum else r"(?=\s*+(?:[\[=,:]|$))"), code))

    def _neutralised(self, declaration: Declaration) -> str | None:
        start, end, head = declaration.start, declaration.end, declaration.head
        if not (signature := _SIGNATURE.match(head)) or re.search(r"\bmain\s*\(", head):
            return None
        # A constexpr function may give a kernel its constants, so it stays whole.
        at, cut = start + len(head) - len(_OPENING.sub("", head)), start + signature.end()
        rest = self._plain[cut:end] if "constexpr" in signature[0] else f" = delete;{self._blank(cut, end)}"
        return f"{self._plain[start:at]}__device__ {self._plain[at:cut]}{rest}"

    def _blank(self, start: int, end: int) -> str:
        """Blank a stretch, but for its directives, since an #if may end elsewhere."""
        pieces, done = [], start
        for each in DIRECTIVE.finditer(self._plain, start, end):
            if not re.match(r"\s*#\s*pragma\b", each[0]):
                pieces += [re.sub(".+", blanked, self._plain[done : each.start()]), each[0]]
                done = each.end()
        return "".join([*pieces, re.sub(".+", blanked, self._plain[done:end])])


def _host_code(declaration: Declaration, lines: Collection[int]) -> Iterator[Declaration]:
    if not any(each in declaration.lines for each in lines):
        return
    inner = [found for each in declaration.inner for found in _host_code(each, lines)]
    # A class may lose its methods, but not its data or its virtual table, which would change its layout.
    if declaration.is_namespace or (inner and all(map(_is_a_plain_method, inner))):
        yield from inner
    elif not declaration.is_on_device:
        yield declaration


def _is_a_plain_method(member: Declaration) -> bool:
    return ("(" in member.head.partition("=")[0] or "operator" in member.head) and "virtual" not in member.head
