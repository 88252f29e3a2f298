"""Edits to clang's intermediate code, so that it keeps what NVIDIA's compiler keeps.

The code is LLVM's text form, as the front end writes it: one instruction a line, and nothing optimised yet.
"""

import itertools
import re
from collections.abc import Collection, Iterator

NAME_HOLDER = "__workbench_name_"
"""Starts the name of each variable that holds a name expression's address."""

FUNCTION = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
VALUE = re.compile(r"[%@][\w$.]+")
_PLACE = re.compile(r", !dbg (!\d+)")
_BY_VALUE = re.compile(r' byval\((?:"[^"]*"|[^()"])*\)')
_DECLARED = re.compile(r"^declare [^@\n]*@(\w+)\(", re.MULTILINE)
_DEFINITION = re.compile(
    r"^define (?:dso_local |linkonce_odr |weak_odr |hidden )*+(?!internal|ptx_kernel)", re.MULTILINE
)
# What --use_fast_math replaces by its approximation.
_APPROXIMATED = {"sinf", "cosf", "tanf", "sincosf", "logf", "log2f", "log10f", "expf", "exp10f", "powf", "tanhf"}

_FILLING = re.compile(r"^  (?:store|call void @llvm\.mem(?:set|cpy))[^\n]*, !annotation !\d+[^\n]*\n", re.MULTILINE)
_ALLOCATION = re.compile(r"^  (%[\w.]+) = alloca (.+), align (\d+)", re.MULTILINE)
_UNSET_TYPES = {"float": "f", "double": "d", "i16": "h", "i32": "r", "i64": "l"}
_UNSET = 'asm "// unset"'
_MOST_UNSET_WORDS = 128


def held_names(ir: str) -> dict[int, str]:
    """The mangled name in each holder, by its number. A function that is only declared, as the host's are, has none."""
    held = re.findall(rf"(?m)^@{NAME_HOLDER}(\d+) = [^@\n]*@([\w$.]+)", ir)
    return {int(at): name for at, name in held if name not in _DECLARED.findall(ir)}


def has_kernels(ir: str) -> bool:
    return " ptx_kernel " in ir


def without_name_holders(ir: str) -> str:
    """They have kept their kernels and variables from the optimiser, and are of no further use."""
    return re.sub(rf"(?m)^@(?:{NAME_HOLDER}\d+|llvm\.(?:compiler\.)?used) = .*\n", "", ir)


def with_libdevice(ir: str, available: Collection[str], fast_math: bool) -> str:
    """Call libdevice for each function that CUDA's headers declare and it defines: __nv_expf for expf."""
    names = {}
    for name in _DECLARED.findall(ir):
        bare = name.removeprefix("__")
        is_fast = name != bare or (fast_math and name in _APPROXIMATED)
        if found := [each for each in (*[f"__nv_fast_{bare}"] * is_fast, f"__nv_{bare}") if each in available]:
            names[name] = found[0]
    ir = re.sub(r"@(\w+)\(", lambda call: f"@{names.get(call[1], call[1])}(", ir)
    # Two names may have become one.
    seen = set[str]()

    def once(declaration: re.Match[str]) -> str:
        is_new = declaration[1] not in seen
        seen.add(declaration[1])
        return declaration[0] * is_new

    return re.sub(rf"(?m){_DECLARED.pattern}.*$", once, ir)


def with_private_functions(ir: str) -> str:
    """Let the optimiser drop a __device__ function once it is inlined, since nothing else will be linked."""
    return _DEFINITION.sub("define internal ", ir)


def with_lines_for_moved_loads(ir: str) -> str:
    """Give a load that the optimiser moved, and so left with no line, the line on which its value is first used."""
    nowhere = set(re.findall(r"(?m)^(!\d+) = (?:distinct )?!DILocation\(line: 0,", ir))

    def place_of(line: str) -> str:
        return place[0] if (place := _PLACE.search(line)) and place[1] not in nowhere else ""

    def in_function(function: re.Match[str]) -> str:
        lines = function[0].split("\n")
        for at, line in enumerate(lines):
            if (load := re.match(r"  (\S+) = load ", line)) and not place_of(line):
                values = {load[1]}
                for user in lines[at + 1 :]:
                    if not values.isdisjoint(VALUE.findall(user)):
                        if " = phi " not in user and (place := place_of(user)):
                            lines[at] = _PLACE.sub("", line) + place
                            break
                        values.update(re.findall(r"^  (\S+) = ", user))
        return "\n".join(lines)

    return FUNCTION.sub(in_function, ir)


def with_whole_stores(ir: str) -> str:
    """Keep the back end from storing just the member that changed, where a vector is loaded, changed and put back."""

    def in_function(function: re.Match[str]) -> str:
        loaded = set(re.findall(r"(\S+) = load <", function[0]))
        changed = {new for new, old in re.findall(r"(\S+) = insertelement <.*?> (\S+),", function[0]) if old in loaded}
        fence = '  call void asm sideeffect "", ""()\n'
        return re.sub(r"  store <.*?> (\S+),", lambda store: fence * (store[1] in changed) + store[0], function[0])

    return FUNCTION.sub(in_function, ir)


def with_structs_by_address(ir: str) -> str:
    """Pass a __device__ function the address of its struct, which is a copy already. PTX would copy it again."""
    return re.sub(r"(?m)^(?!.* ptx_kernel ).* byval\(.*$", lambda line: _BY_VALUE.sub("", line[0]), ir)


def with_warp_size(ir: str) -> str:
    return re.sub(r"(?m)^@warpSize = external .*?(addrspace\(\d\)) .*$", r"@warpSize = internal \1 constant i32 32", ir)


def with_narrowing_through_int(ir: str) -> str:
    """Convert a float to a char or a short by way of 32 bits, as a card does. One that is too large then wraps."""
    narrow = r"(?m)^  %([\w.]+) = call (i8|i16) (@llvm\.fpto[su]i\.sat)\.i\d+(\.f\d+\(.*\))(.*)$"
    return re.sub(narrow, r"  %wide.\1 = call i32 \3.i32\4\5\n  %\1 = trunc i32 %wide.\1 to \2\5", ir)


def with_plain_conversions(ir: str) -> str:
    """PTX's saturate by themselves. The optimiser was told so only lest it take `int a = INFINITY` for undefined."""
    saturating = r"= (?:tail )?call [^@\n]*?(i\d+) @llvm\.(fpto[su]i)\.sat[\w.]+\((\w+) (?:\w+ )*(%[\w.]+)\)(?: #\d+)?"
    return re.sub(saturating, r"= \2 \3 \4 to \1", ir)


def with_approximate_division(ir: str) -> str:
    return re.sub(r"= fdiv ((?:\w+ )*?)float ", r"= fdiv afn \1float ", ir)


def with_unset_values(ir: str) -> str:
    """Give each variable that has no first value an unwritten register, by which the emulator knows it.

    Left undefined, `float sum; sum += x;` would be folded into a NaN. The front end marks these variables by filling
    them with a pattern, and that filling is replaced here.
    """
    numbers = itertools.count()

    def in_function(function: re.Match[str]) -> str:
        variables = {name: (kind, int(alignment)) for name, kind, alignment in _ALLOCATION.findall(function[0])}
        return _FILLING.sub(lambda filling: "".join(_unsetting(filling[0], variables, numbers)), function[0])

    return FUNCTION.sub(in_function, ir)


def _unsetting(filling: str, variables: dict[str, tuple[str, int]], numbers: Iterator[int]) -> Iterator[str]:
    target = re.search(r"ptr (?:align \d+ )?(%[\w.]+),", filling)
    if not (target and target[1] in variables):
        return
    (kind, alignment), count, name = variables[target[1]], 1, f"%unset.{next(numbers)}"
    if size := re.search(r"i64 (\d+), i1 false", filling):
        kind = next(iter(re.findall(r" x (float|double|i64)\]", kind)), "i32")
        width = 4 if kind in ("float", "i32") else 8
        count = int(size[1]) // width * (alignment >= width)
    if kind in _UNSET_TYPES and 0 < count <= _MOST_UNSET_WORDS:
        yield f'  {name} = call {kind} {_UNSET}, "={_UNSET_TYPES[kind]}"() nounwind willreturn memory(none)\n'
        for at in range(count):
            yield f"  {name}.{at} = getelementptr inbounds {kind}, ptr {target[1]}, i64 {at}\n"
            yield f"  store {kind} {name}, ptr {name}.{at}, align {alignment if count == 1 else width}\n"


def without_unset_stores(ir: str) -> str:
    """Leave unwritten the variables that the optimiser has left in memory."""

    def in_function(function: re.Match[str]) -> str:
        unset = re.findall(rf"(%[\w.]+) = [^\n]*{_UNSET}", function[0])
        stores = rf"(?m)^  store \w+ (?:{'|'.join(map(re.escape, unset))}), .*\n"
        return re.sub(stores, "", function[0]) if unset else function[0]

    return FUNCTION.sub(in_function, ir)
