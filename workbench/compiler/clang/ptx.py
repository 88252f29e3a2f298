"""Clang's PTX in the form that NVRTC gives it, and what the assembler would say of it."""

import itertools
import re
from collections import Counter

_LOCATION = re.compile(r"^\t\.loc\t(\d+) (\d+) (\d+)[^/\n]*(?:// (.*))?$", re.MULTILINE)
_FRAME = re.compile(r"(?:^|@\[ )(.+?):(\d+)(?::(\d+))?(?= @\[| \]|$)")
_FILE = re.compile(r'^\t\.file\t(\d+) "(.*)"$', re.MULTILINE)
_COMMENT = re.compile(r'^((?:[^"/\n]|"(?:\\.|[^"\\\n])*+"|/(?!/))*+)//.*$', re.MULTILINE)
_VARIABLE = re.compile(r"^\s*(?:\.\w+ )?\.(shared|const) \.align (\d+) \.[a-z]+(\d+) ([\w$]+)(?:\[(\d+)\])?[ ;]", re.M)
_FUNCTION = re.compile(r"^(?:\.\w+ )?\.(entry|func) +(?:\([^)]*\) )?([\w$]+)[^;{]*\{(.*?)^\}", re.MULTILINE | re.DOTALL)
# The space before the tab tells it from a load in inline PTX.
_VECTOR_LOAD = re.compile(
    r"(ld(?:\.global(?:\.nc)?|\.shared|\.local|\.const)?)\.v[24]\.b(\d+) \t\{(.*)\}, \[([^+\]]+)(?:\+(-?\d+))?\];"
)
_MOST_SHARED, _MOST_CONSTANT = 48 << 10, 64 << 10


def normalised(ptx: str) -> str:
    ptx = _COMMENT.sub(r"\1", _with_inlined_calls(ptx))
    ptx = _FUNCTION.sub(_with_narrowed_loads, ptx)
    return "".join(f"{line}\n" for line in map(str.rstrip, ptx.split("\n")) if line)


def _with_narrowed_loads(function: re.Match[str]) -> str:
    """Load just the member of a vector that is used, if there is only one. On a card such a load is not misaligned."""
    uses = Counter(re.findall(r"%\w+", function[0]))

    def narrowed(load: re.Match[str]) -> str:
        opcode, bits, registers, base, offset = load.groups()
        used = [(at, name) for at, name in enumerate(registers.split(", ")) if uses[name] > 1]
        if len(used) != 1:
            return load[0]
        return f"{opcode}.b{bits} \t{used[0][1]}, [{base}+{int(offset or 0) + used[0][0] * int(bits) // 8}];"

    return _VECTOR_LOAD.sub(narrowed, function[0])


def _with_inlined_calls(ptx: str) -> str:
    """Say in each .loc where its code was inlined, which clang leaves to a comment, and give each .file one path."""
    numbers = {match[4] and _FRAME.findall(match[4])[0][0]: match[1] for match in _LOCATION.finditer(ptx)}
    known, added = len(_FILE.findall(ptx)), list[str]()

    def number_of(file: str) -> str:
        if file not in numbers:
            numbers[file] = str(known + len(added) + 1)
            added.append(f'\t.file\t{numbers[file]} "{_escaped(file)}"\n')
        return numbers[file]

    def chain(location: re.Match[str]) -> str:
        callers = [
            f"{number_of(file)} {line} {column or 0}" for file, line, column in _FRAME.findall(location[4] or "")
        ]
        places = [*reversed(callers[1:]), " ".join(location.groups()[:3])]
        inlined = (
            f"\n\t.loc\t{place}, function_name $L__inlined, inlined_at {caller}"
            for caller, place in itertools.pairwise(places)
        )
        return f"\t.loc\t{places[0]}{''.join(inlined)}"

    ptx = _LOCATION.sub(chain, ptx) + "".join(added)
    ptx = re.sub(r'(\.file\t\d+ ")(.*)" "', lambda file: file[1] + f"{file[2]}/" * (file[2] not in ("", ".")), ptx)
    return ptx + "\t.section\t.debug_str\n\t{\n$L__inlined:\n.b8 0\n\t}\n" * ("$L__inlined" in ptx)


def _escaped(path: str) -> str:
    return "".join(chr(each) if 32 <= each < 127 and each not in b'"\\' else f"\\{each:03o}" for each in path.encode())


def assemblers_report(ptx: str) -> tuple[str, bool]:
    """The assembler's lines on each kernel's static memory and on missing functions, and whether it would succeed."""
    variables = [
        (space, int(alignment), int(bits) // 8 * int(count or 1), name)
        for space, alignment, bits, name, count in _VARIABLE.findall(ptx)
    ]
    functions = _FUNCTION.findall(ptx)
    bodies = {name: body for _, name, body in functions}
    lines, missing = [], re.findall(r"(?m)^\.extern \.func +(?:\([^)]*\) )?(_Z\w+)", ptx)
    errors = [f"Unresolved extern function '{name}'" for name in missing]
    if (constant := sum(size for space, _, size, _ in variables if space == "const")) > _MOST_CONSTANT:
        errors.append(f"File uses too much global constant data ({constant:#x} bytes, {_MOST_CONSTANT:#x} max)")
    for kernel in (name for kind, name, _ in functions if kind == "entry"):
        reached, shared = _reached_from(kernel, bodies), 0
        for space, alignment, size, name in variables:
            if space == "shared" and name in reached:
                shared += -shared % alignment + size
        frame = re.search(r"__local_depot\d+\[(\d+)\]", bodies[kernel])
        lines += [
            f"Compiling entry function '{kernel}'",
            f"Function properties for {kernel}\n    {frame[1] if frame else 0} bytes stack frame",
            f"Used {shared} bytes smem",
        ]
        if shared > _MOST_SHARED:
            errors.append(
                f"Entry function '{kernel}' uses too much shared data ({shared:#x} bytes, {_MOST_SHARED:#x} max)"
            )
    said = [*(f"ptxas info    : {each}\n" for each in lines), *(f"ptxas error   : {each}\n" for each in errors)]
    return "".join(said), not errors


def _reached_from(kernel: str, bodies: dict[str, str]) -> set[str]:
    """The names in a kernel and in the functions that it calls."""
    reached, pending = set[str](), [kernel]
    while pending:
        new = set(re.findall(r"[\w$]+", bodies[pending.pop()])) - reached
        reached |= new
        pending += new & bodies.keys()
    return reached
