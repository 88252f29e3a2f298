"""The text that a variant or a request compiles."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from workbench.compiler.source.reading import read_source
from workbench.compiler.source.text import code_digest
from workbench.core.job import Program
from workbench.core.operation import Variant, traits_of
from workbench.core.request import RunRequest
from workbench.system.folders import KERNELS
from workbench.system.words import split_words

Folders = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def text_of(variant: Variant) -> str:
    return variant.source if isinstance(variant.source, str) else read_source(Path(variant.source))


def folders_of(variant: Variant) -> list[Path]:
    """Where its own headers may lie."""
    return [] if isinstance(variant.source, str) else [Path(variant.source).parent]


def is_shipped(variant: Variant) -> bool:
    return isinstance(variant.source, Path) and variant.source.is_relative_to(KERNELS)


def is_edited(request: RunRequest) -> bool:
    """Whether its launch or a header is edited, or its source is in more than comments and spacing."""
    if traits_of(request.variant).original:
        return True
    return request.source is not None and code_digest(request.source) != code_digest(text_of(request.variant))


def check_source(source: object) -> None:
    if not isinstance(source, str):
        raise ValueError(f"source must be CUDA text, not {type(source).__name__}. For a file, read it first.")


def make_program(
    source: str,
    defines: Mapping[str, object],
    include_dirs: Folders = (),
    options: str | Sequence[str] = (),
    symbols: Iterable[str] = (),
) -> Program:
    check_source(source)
    if not isinstance(defines, Mapping):
        raise ValueError(f'defines must be a dict, such as {{"TILE": 16}}, not {defines!r}.')
    for name, value in defines.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII) or "\n" in str(value):
            raise ValueError(f"defines maps macro names to values on one line; {name!r}: {value!r} is not that.")
    if unnamed := [name for name in symbols if not re.fullmatch(r"\w+(::\w+)*", str(name))]:
        raise ValueError(f"symbols maps variables' names to arrays; {unnamed[0]!r} is no such name.")
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else list(include_dirs)
    flags = split_words(options) if isinstance(options, str) else list(map(str, options))
    # The cache must know of every header, so -I counts as an include folder.
    folders += [flag[2:] for flag in flags if flag.startswith("-I")]
    if missing := [folder for folder in folders if not Path(folder).is_dir()]:
        raise ValueError(f"The include folder {missing[0]} does not exist.")
    if any(re.match(r"--?(arch|gencode|code|gpu-architecture)\b", flag) for flag in flags):
        raise ValueError(
            "The workbench compiles for the device that it runs on; leave the architecture out of options."
        )
    return Program(
        source,
        {name: str(int(value) if isinstance(value, bool) else value) for name, value in defines.items()},
        tuple(Path(folder).resolve() for folder in folders),
        tuple(flag for flag in flags if not flag.startswith("-I")),
        tuple(symbols),
    )
