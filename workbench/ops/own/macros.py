"""The macros of a user's kernel that become controls, and the values that are offered for each."""

import re

from workbench.compiler.source.text import only_code, with_headers
from workbench.ops.own.call import Call
from workbench.ops.own.reading import definitions_in, device_words, numbers_in

BLOCK_NAMES = {"block_size": 256, "block_x": 16, "block_y": 16, "block_z": 1}
"""The parameters that stand for a block that no macro fixes, with their usual values."""
_CATALOGUES = {"BLOCK_SIZE": 256, "TILE": 16, "PACK_SIZE": 4}
_FOR_TUNING = re.compile(r"TILE|BLOCK|PACK|UNROLL|COARS|THREAD|VEC|PAD|CHUNK|STAGE|SECTION|PER_|^[BTW][MNKSXY]$|^TPB$")
_OF_THE_CARD = re.compile(r"WARP_?(SIZE)?|(LOG_)?(NUM_)?BANKS|FULL_MASK")
_BLOCKS = (32, 64, 128, 256, 512, 1024)


def macros_in(call: Call, source: str, kernel: str) -> dict[str, int]:
    """The whole numbers that a version of the kernel takes from macros, each with its value unless a control says."""
    whole = with_headers(source, call.program.include_folders)
    words = {*re.findall(r"\w+", kernel), *device_words(whole)}
    # A source that uses one of the catalogue's macros, and does not define it, means it as the catalogue does.
    taken = {*definitions_in(whole), *call.program.defines, *re.findall(r"\bint\s+(\w+)", only_code(whole))}
    found = {name: value for name, value in _CATALOGUES.items() if name in words - taken}
    found |= {name: value for name, value in numbers_in(source).items() if not _OF_THE_CARD.fullmatch(name.upper())}
    found |= {
        name: each.value
        for name, each in definitions_in(source).items()
        if name in words and name in re.findall(r"\w+", kernel) and each.value
    }
    words |= set(re.findall(r"\w+", only_code(whole)))
    is_redefined = {
        name for name, value in numbers_in(source).items() if numbers_in(call.program.text).get(name) != value
    }
    return found | {name: value for name, value in call.macros.items() if name in words - is_redefined}


def is_for_tuning(name: str) -> bool:
    """Whether its name says that it shapes the work, and not the problem."""
    return bool(_FOR_TUNING.search(name.upper())) or name in BLOCK_NAMES


def usual_choices(name: str, value: int, is_the_block: bool) -> list[int]:
    """The values to offer round a parameter's own."""
    if is_the_block:
        return sorted({value, *_BLOCKS})
    if name in BLOCK_NAMES:
        return sorted({value, 8, 16, 32} if name != "block_z" else {value, 1, 2, 4})
    if value < 1 or "PAD" in name.upper():
        return sorted({value, 0, 1})
    if value <= 4:
        return sorted({value, 1, 2, 4, 8})
    return [8, 16, 32] if value == 32 and "TILE" in name.upper() else sorted({value // 2, value, 2 * value})
