"""A kernel's PTX and SASS, each instruction with the line of the user's source that it came from."""

import importlib.metadata
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import Kernel, compile_kernel
from workbench.compiler.locations import Locator
from workbench.compiler.resources import target_for
from workbench.core.card import Card
from workbench.core.job import Launch

Listing = list[tuple[int | None, str]]

_OWN_LINE = re.compile(rf'[/\\"]{re.escape(SOURCE_NAME)}", line (\d+)')
_SASS_INSTRUCTION = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;")
_SECONDS = 20
_NO_DISASSEMBLER = "SASS needs nvdisasm: pip install nvidia-cuda-nvdisasm"
_NO_ASSEMBLER = "Clang gives no SASS. It takes NVIDIA's assembler, which exists for Linux and Windows."


@dataclass(frozen=True)
class Assembly:
    kernel: str
    target: str
    ptx: Listing
    sass: Listing
    compiler: str
    why_no_sass: str
    """Empty where there is SASS."""

    def size(self, line: int | None = None) -> str:
        """Its instructions in words, or those of one line."""
        ptx, sass = (
            sum(line in (None, own) and not text.endswith(":") for own, text in each) for each in (self.ptx, self.sass)
        )
        return f"{ptx:,} PTX{f' and {sass:,} SASS' * bool(self.sass)} instructions"


def disassemble(launch: Launch, card: Card) -> Assembly:
    kernel = compile_kernel(launch.program, launch.kernel, target_for(card))
    sass = sass_listing(kernel) if kernel.cubin else []
    why_none = "" if sass else _NO_DISASSEMBLER if kernel.cubin else _NO_ASSEMBLER
    return Assembly(kernel.name, target_for(card), ptx_listing(kernel), sass, front_end().name, why_none)


def ptx_listing(kernel: Kernel) -> Listing:
    locator = Locator(kernel.ptx)
    body = kernel.ptx.partition(f".entry {kernel.entry}(")[2].partition("\n{")[2].partition("\n}")[0]
    listing: Listing = []
    line = None
    for text in map(str.strip, body.splitlines()):
        if location := locator.read(text):
            line = location.line or line
        elif text and not text.startswith((".", "//", "$L__tmp", "$L__func_")):  # those labels only mark lines
            listing.append(
                (
                    None if text.endswith(":") else line,
                    " ".join(text.replace(kernel.entry + "_", "").split()).removesuffix(";"),
                )
            )
    return listing


def sass_listing(kernel: Kernel) -> Listing:
    """Disassemble a kernel. Empty where there is no nvdisasm."""
    if not (tool := _nvdisasm()):
        return []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (cubin := Path(folder) / "kernel.cubin").write_bytes(kernel.cubin)
        # Only its name, since on Windows the tool reads a path in a legacy code page.
        command = [tool, "-gi", "-c", cubin.name]
        said = subprocess.run(
            command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", timeout=_SECONDS
        ).stdout
    listing: Listing = []
    line, is_placed = None, False
    for text in map(str.strip, said.partition(f"\n.text.{kernel.entry}:")[2].partition("\n//-----")[0].splitlines()):
        # Each call that was inlined has a comment, and the innermost comes first.
        if text.startswith("//##") and not is_placed and (match := _OWN_LINE.search(text)):
            line, is_placed = int(match[1]), True
        elif match := _SASS_INSTRUCTION.match(text):
            is_placed = False
            listing += [] if match[1] == "NOP" else [(line, match[1].replace("`", ""))]
        elif text.startswith(".L_"):
            listing.append((None, text))
    return listing


def _nvdisasm() -> str | None:
    try:
        files = importlib.metadata.files("nvidia-cuda-nvdisasm") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    return next((str(each.locate()) for each in files if each.stem == "nvdisasm"), None) or shutil.which("nvdisasm")
