"""Gives each access in clang's intermediate code the alignment that its type promises, as NVIDIA's compiler does.

Where clang can see through a cast, as in `*(float4*)&tile[i]`, it takes the alignment of the floats instead, and splits
the access into four. The fault that a card reports would vanish, and the requests would count four times. The code no
longer has C++'s types, so they are read from its tags for alias analysis, and from clang's dump of struct layouts.
"""

import itertools
import math
import re
from dataclasses import dataclass

_WIDEST_ACCESS = 16
_MOST_COPIED_BYTES = 4096
_ELEMENT_BYTES = {"i16": 2, "i32": 4, "float": 4, "double": 8}
_FIRST_OWN_NODE = 100_000_000

_RECORD = re.compile(
    r"^ +0 \| (?:struct|class|union) (?P<name>.*)\n(?P<members>(?: +[\d:-]+ \|  .*\n)*)"
    r" +\| \[sizeof=(?P<size>\d+),[^\]]*? align=(?P<alignment>\d+)",
    re.MULTILINE,
)
_NODE = re.compile(r"^(!\d+) = !\{(.*)\}$", re.MULTILINE)
_POINTER = r"ptr (?:\w+ )*?align (\d+) (.+?)"
_COPY = re.compile(
    rf"^  call void @llvm\.memcpy\.p0\.p0\.i64\({_POINTER}, {_POINTER}, i64 (\d+), i1 false\)(.*)$", re.MULTILINE
)
_FILL = re.compile(
    r"^  (?:tail )?call void @llvm\.memset\.p0\.i64\(ptr [\w ]*?align (\d+) (?:dereferenceable\w*\(\d+\) )?(%[\w.]+), "
    r"i8 (-?\d+), i64 (\d+), i1 false\)(.*)$",
    re.MULTILINE,
)
_SCALAR_ACCESS = re.compile(r", align (\d+)((?:, !dbg !\d+)?), !tbaa (!\d+)")
_TAG = re.compile(r", !tbaa(\.struct)? (!\d{1,8})\b")
_VECTOR_TYPE = re.compile(r"_ZTS\d+(?:u?(?:char|short|int|long|longlong)|float|double)[24]")


@dataclass(frozen=True)
class _Record:
    name: str
    """As a mangled name has it, with no namespace or template arguments."""
    size: int
    alignment: int
    offsets: tuple[int, ...]
    """Of its innermost members."""
    element: str
    """LLVM's type for moving it: float or double if it holds nothing else, so that no cast takes a load's line."""


def with_promised_alignment(ir: str, layouts: str) -> str:
    """Also takes the tags out, since CUDA code reads memory through any type and NVIDIA's compiler lets it."""
    types, numbers = _Types(ir, layouts), itertools.count()

    def scalar(access: re.Match[str]) -> str:
        return f", align {max(int(access[1]), types.of_member(access[3]))}{access[2]}{types.lane_tag(access[3])}"

    def copy(call: re.Match[str]) -> str:
        to_alignment, to, from_alignment, source, size, rest = call.groups()
        record = types.copied(int(size), dict(_TAG.findall(rest)))
        alignment = record.alignment if record else min(int(to_alignment), int(from_alignment))
        width = math.gcd(int(size), alignment, _WIDEST_ACCESS)
        if width == 1 or int(size) > _MOST_COPIED_BYTES or "!annotation" in rest:
            return call[0]
        place = "".join(re.findall(r", !dbg !\d+", rest))
        element = "i16" if width == 2 else record.element if record else "i32"
        moves = _moves(f"%copy.{next(numbers)}", to, source, int(size), width, element)
        return "\n".join(f"  {each}{place}" for each in moves)

    return _TAG.sub("", _COPY.sub(copy, _SCALAR_ACCESS.sub(scalar, ir))) + types.own_nodes()


def with_whole_fills(ir: str) -> str:
    """Set an aligned array with wide stores. The back end would loop over the bytes of a large one."""
    numbers = itertools.count()

    def fill(call: re.Match[str]) -> str:
        alignment, to, byte, size, rest = call.groups()
        width = math.gcd(int(size), int(alignment), _WIDEST_ACCESS)
        if width < 4 or int(size) > _MOST_COPIED_BYTES:
            return call[0]
        name, place, word = (
            f"%fill.{next(numbers)}",
            "".join(re.findall(r", !dbg !\d+", rest)),
            int(byte) % 256 * 0x01010101,
        )
        return "\n".join(
            f"  {name}.{offset} = getelementptr inbounds i8, ptr {to}, i64 {offset}\n"
            f"  store <{width // 4} x i32> splat (i32 {word}), ptr {name}.{offset}, align {width}{place}"
            for offset in range(0, int(size), width)
        )

    return _FILL.sub(fill, ir)


def _moves(name: str, to: str, source: str, size: int, width: int, element: str) -> list[str]:
    """A struct's copy as whole loads and stores, which the optimiser does not cut up as it does a memcpy."""
    count, loads, stores = width // _ELEMENT_BYTES[element], [], []
    kind = f"<{count} x {element}>" if count > 1 else element if count else "i32"
    for offset in range(0, size, width):
        loads += [
            f"{name}.{offset}.from = getelementptr inbounds i8, ptr {source}, i64 {offset}",
            f"{name}.{offset} = load {kind}, ptr {name}.{offset}.from, align {width}",
        ]
        stores += [
            f"{name}.{offset}.to = getelementptr inbounds i8, ptr {to}, i64 {offset}",
            f"store {kind} {name}.{offset}, ptr {name}.{offset}.to, align {width}",
        ]
    return loads + stores


class _Types:
    """A tag is `(type, member's type, offset, size)`, and a type is `(parent, size, name, members...)`."""

    def __init__(self, ir: str, layouts: str) -> None:
        self._nodes = {number: fields.split(", ") for number, fields in _NODE.findall(ir)}
        self._records = [_record(each) for each in _RECORD.finditer(layouts)]
        self._own: dict[str, str] = {}

    def of_member(self, tag: str) -> int:
        """The alignment of a scalar, which may be a member of a struct."""
        outer, inner, offset, _ = self._nodes[tag][:4]
        (size, _), (outer_size, name) = self._described(inner), self._described(outer)
        if outer == inner:
            return size
        alignment = min((each.alignment for each in self._named(name, outer_size)), default=1)
        # The offset of an array's element is given as that of its first, but the built-in vectors hold no array.
        return math.gcd(alignment, _number(offset), 0 if _VECTOR_TYPE.fullmatch(name) else size)

    def lane_tag(self, tag: str) -> str:
        """For a member of a built-in vector, a tag which says that no aligned vector's x is another's y.

        With it `b[i].x = a[i].x; b[i].y = a[i].y;` becomes one load and one store, as with NVIDIA's compiler.
        """
        outer, inner, offset, _ = self._nodes[tag][:4]
        (size, _), (outer_size, name) = self._described(inner), self._described(outer)
        if outer == inner or not _VECTOR_TYPE.fullmatch(name) or outer_size > _WIDEST_ACCESS:
            return ""
        root = self._node(f'!"{outer_size} by {size}"')
        lane = self._node(f'!"{offset}", {root}, i64 0')
        return f", !tbaa {self._node(f'{lane}, {lane}, i64 0')}"

    def own_nodes(self) -> str:
        return "".join(f"{number} = !{{{fields}}}\n" for fields, number in self._own.items())

    def _node(self, fields: str) -> str:
        return self._own.setdefault(fields, f"!{_FIRST_OWN_NODE + len(self._own)}")

    def copied(self, size: int, tags: dict[str, str]) -> _Record | None:
        """A copied struct, known by its name or else by its members. In doubt, the least aligned."""
        found = self._named(self._described(self._nodes[tags[""]][1])[1], size) if "" in tags else []
        if not found and ".struct" in tags:
            offsets = tuple(map(_number, filter(None, self._nodes[tags[".struct"]][::3])))
            found = [each for each in self._records if (each.size, each.offsets) == (size, offsets)]
        return min(found, key=lambda each: each.alignment, default=None)

    def _named(self, mangled: str, size: int) -> list[_Record]:
        """The structs that a mangled name may mean: not its template's arguments, whose names come later."""
        found = [each for each in self._records if each.size == size and each.name in mangled]
        first = min((mangled.index(each.name) for each in found), default=0)
        return [each for each in found if mangled.index(each.name) == first]

    def _described(self, node: str) -> tuple[int, str]:
        _, size, name, *_ = self._nodes[node]
        return _number(size), name.strip('!"')


def _number(field: str) -> int:
    return int(field.removeprefix("i64 "))


def _record(dumped: re.Match[str]) -> _Record:
    name, replaced = dumped["name"], 1
    while replaced:
        name, replaced = re.subn(r"<[^<>]*>", "", name)
    name = name.rpartition("::")[2]
    members = [(int(at), len(gap), text) for at, gap, text in re.findall(r"(\d+)\S* \|( +)(.*)", dumped["members"])]
    offsets, union_depth = [], math.inf
    for (offset, depth, text), following in zip(members, [*members[1:], (0, 0, "")], strict=False):
        if depth <= union_depth:  # a union counts as one member
            union_depth = depth if text.startswith("union ") else math.inf
            offsets += [offset] * (depth == union_depth or following[1] <= depth)
    is_union = dumped[0].partition("| ")[2].startswith("union ")
    kinds = {re.split(r"[ \[]", text)[0] for _, _, text in members} - {"struct", "class"}
    element = kinds.pop() if kinds in ({"float"}, {"double"}) else "i32"
    size, alignment = int(dumped["size"]), int(dumped["alignment"])
    return _Record(f"{len(name)}{name}", size, alignment, (0,) if is_union else tuple(offsets), element)
