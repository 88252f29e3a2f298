"""nvcc's options, as far as they matter here."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

File = str | os.PathLike[str]

_STANDARDS = ("c++11", "c++14", "c++17", "c++20")
_TAKE_A_VALUE = (
    "arch|gencode|generate-code|code|gpu-architecture|gpu-code|Xcompiler|compiler-options|Xptxas|ptxas-options|rdc"
    "|relocatable-device-code|maxrregcount|o|ccbin|compiler-bindir|cudart|Xlinker|diag-suppress"
)


@dataclass(frozen=True)
class Options:
    defines: Mapping[str, str] = field(default_factory=dict)
    include_folders: Sequence[Path] = ()
    standard: str = "c++17"
    arithmetic: Sequence[str] = ()
    """The flags that change how device code rounds."""

    @property
    def device_flags(self) -> tuple[str, ...]:
        return f"-std={self.standard}", *self.arithmetic


def options_of(defines: Mapping[str, object], folders: Sequence[File], flags: Sequence[str]) -> Options:
    """`flags` are nvcc's. Those that choose a card, a library, optimisation or warnings make no difference here."""
    macros = {name: str(int(value) if isinstance(value, bool) else value) for name, value in defines.items()}
    paths, standard, arithmetic, words = list(map(Path, folders)), "c++17", list[str](), iter(flags)
    for word in words:
        if found := re.fullmatch(r"-([DI])(.*)", word):
            name, equals, value = (text := found[2] or next(words, "")).partition("=")
            macros |= {name: value if equals else "1"} if found[1] == "D" else {}
            paths += [Path(text)] * (found[1] == "I")
        elif found := re.fullmatch(r"--?std(?:=(.*))?", word):
            if (standard := found[1] or next(words, "")) not in _STANDARDS:
                raise ValueError(f"The standard must be one of {', '.join(_STANDARDS)}, not {standard!r}.")
        elif word.lstrip("-") == "use_fast_math":
            arithmetic.append("--use_fast_math")
        elif found := re.fullmatch(r"--?(fmad|ftz|prec-div|prec-sqrt)(?:=(.*))?", word):
            if (value := found[2] or next(words, "")) not in ("true", "false"):
                raise ValueError(f"--{found[1]} must be true or false, not {value!r}.")
            arithmetic.append(f"--{found[1]}={value}")
        elif re.fullmatch(rf"--?(?:{_TAKE_A_VALUE})", word):
            next(words, None)
        elif not re.fullmatch(
            rf"-(?:O\d|[gGw]|m64|[lLW].*|-?(?:{_TAKE_A_VALUE}|generate-line-info|expt-[\w-]+|extended-lambda)(?:=.*)?)",
            word,
        ):
            raise ValueError(f"{word} is not an option that is known here. -D, -I, -std and --use_fast_math are.")
    if bad := [
        name for name, value in macros.items() if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\n" in value
    ]:
        raise ValueError(f"{bad[0]!r} cannot be a macro here: it needs a plain name, and a value on one line.")
    if missing := [each for each in paths if not each.is_dir()]:
        raise ValueError(f"The include folder {missing[0]} does not exist.")
    # CUDA 13 needs C++17, which takes nearly all that was written for earlier standards.
    return Options(macros, tuple(each.resolve() for each in paths), max(standard, "c++17"), tuple(arithmetic))
