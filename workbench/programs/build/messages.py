"""What the host's compiler and linker say, as one finding for each cause."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from workbench.compiler.source.flattening import FlatSource, Origin
from workbench.compiler.source.text import only_code
from workbench.core.finding import Finding
from workbench.programs.build.calls import LIBRARY_NAME
from workbench.programs.sites import not_served

_SAID = re.compile(
    r"(?m)^(?P<file>(?:[A-Za-z]:(?=[/\\]))?[^\n:]+):(?P<line>\d+):(?:\d+:)?\s+"
    r"(?:(?:fatal )?(?P<level>error|note): )?(?P<text>.*)"
)
_NO_HEADER = re.compile(r"'?([^\s':]+)(?:: No such file or directory|' file not found)")
_LIBRARIES = {
    r"cublas(Lt|Xt)?": "cublas(?:Lt|Xt)", "cudnn": "cudnn", "cufft": "cufft", "cusparse": "cusparse",
    "cusolver": "cusolver", "nccl": "nccl", "nvml": "nvml", "npp": "npp", "cutlass|cute": "cut(?:lass|e)::",
    "mpi": "MPI_",
}  # fmt: skip
_UNKNOWN = re.compile(
    rf"'(?:::)?({LIBRARY_NAME}|CUBLAS_\w+)'(?: was not declared| does not name| has not been)"
    rf"|(?:undeclared identifier|unknown type name) '({LIBRARY_NAME}|CUBLAS_\w+)'"
    r"|'(cub::\w+|thrust::cuda)' has not been|'(\w+)' (?:is not a member of|in namespace) '(?:cub|thrust::system)'"
)
_OF_THE_DEVICE = r"'((?:thread|block|grid)(?:Idx|Dim)|warpSize|__syncthreads|atomic[A-Z]\w+)'"
_BUILT_IN = re.compile(rf"{_OF_THE_DEVICE} was not declared|undeclared identifier {_OF_THE_DEVICE}")
_UNDEFINED = re.compile(r"undefined (?:reference to [`']([^\n]+)'|symbol: ([^\n]+))")
_MOST_FINDINGS = 5


def first_use(pattern: str, sources: Sequence[FlatSource]) -> tuple[str, Origin] | None:
    for source in sources:
        code = re.sub(r"(?m)^[ \t]*#[ \t]*include.*", "", only_code(source.text))
        if found := re.search(pattern, code):
            return found[0], source.origin(code.count("\n", 0, found.start()) + 1)
    return None


def compiler_findings(log: str, source: FlatSource) -> list[Finding]:
    findings = list(dict.fromkeys(_errors(log, source)))
    lacking = [each for each in findings if each.kind == "unsupported"]
    return (
        lacking[:1] or findings[:_MOST_FINDINGS] or [Finding("compile", log.strip()[:2000] or "The compiler failed.")]
    )


def _errors(log: str, source: FlatSource) -> Iterator[Finding]:
    own, said, lines = {each.file for each in source.origins}, list(_SAID.finditer(log)), set[object]()
    for at, error in enumerate(said):
        if error["level"] != "error":
            continue
        # An error in a library's template is put on the line that led there.
        places = (each for each in (error, *reversed(said[:at]), *said[at:]) if each["file"] in own)
        place = next(places, None)
        origin = Origin(place["file"], int(place["line"])) if place else None
        text = re.sub(r"__wb_|\s*\[-\S+\]$", "", error["text"])
        if header := _NO_HEADER.match(text):
            yield _missing_header(header[1], origin, source)
        elif unknown := _UNKNOWN.search(text):
            yield not_served(next(filter(None, unknown.groups())), origin)
        elif (built_in := _BUILT_IN.search(text)) and origin not in lines:
            yield _device_only(built_in[1] or built_in[2], origin)
        elif origin not in lines:
            where = "" if place is error else f"In {PurePath(error['file']).name}: "
            yield Finding("compile", f"{where}{text[:400]}", **_at(origin))
        lines.add(origin)


def _device_only(name: str, origin: Origin | None) -> Finding:
    said = f"{name} exists only in device code, and this is host code."
    return Finding("compile", f"{said} A kernel is marked __global__, and its helpers __device__.", **_at(origin))


def _missing_header(name: str, origin: Origin | None, source: FlatSource) -> Finding:
    if prefix := next((call for header, call in _LIBRARIES.items() if re.match(header, name)), None):
        call = first_use(rf"\b{prefix}\w+(?=\s*\()", [source]) or first_use(rf"\b{prefix}\w+", [source])
        return not_served(*call) if call else not_served(name, origin)
    message = f"There is no header {name}. If it is one of your own, name its folder with -I."
    return Finding("compile", message, **_at(origin))


def linker_finding(log: str, sources: Sequence[FlatSource]) -> Finding:
    if twice := re.search(r"(?:multiple definition of [`']|duplicate symbol: )([^\n';]+)", log):
        return Finding("compile", f"{twice[1]} is defined in more than one of the files.")
    names = list(dict.fromkeys(a or b for a, b in _UNDEFINED.findall(log)))
    if not names:
        return Finding("compile", f"Linking failed: {log.strip()[:1000]}")
    if "main" in names:
        return Finding(
            "compile", "There is no main(). Name the file that has it too, or give a lone kernel to wb.launch."
        )
    bare = re.split(r"[(<]", names[0])[0].rpartition("::")[2].split()[-1]
    origin = (first_use(rf"\b{re.escape(bare)}\b", sources) or (None, None))[1]
    if re.fullmatch(LIBRARY_NAME, bare):
        return not_served(bare, origin)
    if re.fullmatch(_OF_THE_DEVICE, f"'{bare}'"):
        # device_launch_parameters.h declares it. Only the linker can tell the host's use from the kernels'.
        use = re.search(rf"([^/\\\n:]+):(\d+)\S* undefined reference to .{bare}", log)
        places = (each for source in sources for each in source.origins)
        return _device_only(
            bare,
            next((each for each in places if use and (PurePath(each.file).name, str(each.line)) == use.groups()), None),
        )
    others = f" So {'is 1 other' if len(names) == 2 else f'are {len(names) - 1} others'}." * (len(names) > 1)
    message = f"{names[0]} is declared, but defined in none of the files.{others} Name the file that defines it too."
    return Finding("compile", message, **_at(origin))


def _at(origin: Origin | None) -> dict[str, Any]:
    return origin._asdict() if origin else {}
