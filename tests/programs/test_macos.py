"""Host code compiled for macOS by the wheel that a Mac uses. None of it can be run here."""

import importlib.util
import struct
import subprocess
import sys

import pytest

from workbench.compiler.front_end import front_end
from workbench.programs.build.calls import RUNTIME
from workbench.programs.lines import Lines

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not importlib.util.find_spec("ziglang"), reason="needs ziglang")]


def zig(tool, processor, *arguments):
    subprocess.run([sys.executable, "-m", "ziglang", tool, "-target", f"{processor}-macos", *arguments], check=True)


@pytest.mark.parametrize("processor", ["aarch64", "x86_64"])
def test_the_runtime_compiles(processor, tmp_path):
    headers = [f"-I{RUNTIME / 'include'}", *(f"-isystem{each}" for each in front_end().include_folders()[1:])]
    for source in RUNTIME.glob("*.cpp"):
        zig("c++", processor, "-std=gnu++17", "-w", "-O0", *headers, "-c", source, "-o", tmp_path / f"{source.stem}.o")
    assert b"_pthread_get_stackaddr_np" in (tmp_path / "posix.o").read_bytes()
    assert b"_malloc_size" in (tmp_path / "heap.o").read_bytes()


def test_an_address_is_placed_through_the_object_files(tmp_path):
    texts = {
        "first.c": "int unused(void) { return 1; }\nint second(void);\nint main(void) {\nreturn second();\n}",
        "second.c": 'static int also_unused(void) { return 2; }\nint second(void) {\n\n__asm__("brk #0x7a5");\n}',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
        zig("cc", "aarch64", "-w", "-O0", "-g1", "-c", tmp_path / name, "-o", tmp_path / f"{name}.o")
    zig("cc", "aarch64", *sorted(tmp_path.glob("*.o")), "-o", executable := tmp_path / "program")
    # The code's segment starts the file, so an instruction's place in the file is its place in the image.
    trap = executable.read_bytes().index(struct.pack("<I", 0xD4200000 | 0x7A5 << 5))
    site = Lines(executable, texts).site_of([1 << 40, trap])
    assert (site.file, site.line) == ("second.c", 4)
