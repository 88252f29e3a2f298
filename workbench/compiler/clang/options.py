"""NVRTC's options, as far as they mean something to clang."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_FAST_MATH = {"ftz": True, "prec-div": False, "prec-sqrt": False, "fmad": True}
_VALUED = {
    "D": "define-macro", "U": "undefine-macro", "I": "include-path", "include": "pre-include", "std": "std",
    "ftz": "ftz", "prec-div": "prec-div", "prec-sqrt": "prec-sqrt", "fmad": "fmad",
}  # fmt: skip
# These steer the assembler or NVIDIA's own optimiser, or allow what clang allows anyway.
_WITHOUT_EFFECT = re.compile(
    r"--?(?:lineinfo|generate-line-info|O\d|maxrregcount=\d+|Xptxas.*|ptxas-options.*|expt-relaxed-constexpr"
    r"|(?:expt-)?extended-lambda|device-int128|extra-device-vectorization|restrict|dopt=on|diag-\w+=.*|Wno-.*"
    r"|(?:rdc|relocatable-device-code)=\w+|d[cw]|device-[cw]|no-cache|minimal|(?:arch|gpu-architecture)=.*)"
)


class UnknownOption(Exception):
    """The argument is the option."""


@dataclass
class Options:
    standard: str = "c++17"
    macros: list[str] = field(default_factory=list)
    """As -D and -U options, in order."""
    folders: list[str] = field(default_factory=list)
    pre_includes: list[str] = field(default_factory=list)
    switches: dict[str, bool] = field(
        default_factory=lambda: {"ftz": False, "prec-div": True, "prec-sqrt": True, "fmad": True}
    )
    fast_math: bool = False
    debug: bool = False
    silent: bool = False
    default_device: bool = False


def parse_options(given: Sequence[str]) -> Options:
    """Raises UnknownOption."""
    options, pending = Options(), list(given)
    while pending:
        option = pending.pop(0).strip()
        word, _, value = re.sub(r"^(-[DUI])(?![ =])|(?<=^-[DUI]) ", r"\1=", option).lstrip("-").partition("=")
        word = _VALUED.get(word, word)
        if not value and pending and (word in _VALUED.values() or word in ("Xptxas", "ptxas-options")):
            value = pending.pop(0)
        if word in ("define-macro", "undefine-macro"):
            options.macros.append(f"-{word[0].upper()}{value}")
        elif word == "include-path":
            options.folders.append(value)
        elif word == "pre-include":
            options.pre_includes.append(value)
        elif word == "std" and re.fullmatch(r"c\+\+(?:03|11|14|17|20)", value):
            options.standard = value
        elif word in options.switches and value in ("true", "false", "1", "0"):
            options.switches[word] = value in ("true", "1")
        elif word == "use_fast_math":
            options.fast_math = True
            options.switches |= _FAST_MATH
        elif word in ("G", "device-debug"):
            options.debug = True
        elif word in ("w", "disable-warnings"):
            options.silent = True
        elif word in ("default-device", "device-as-default-execution-space"):
            options.default_device = True
        elif not _WITHOUT_EFFECT.fullmatch(option):
            raise UnknownOption(option)
    return options
