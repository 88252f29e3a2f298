"""Every parser that we wrote, on seeded mutations of good input: a result or a clear error, and nothing else."""

import contextlib
import json
import random
import zipfile

import pytest
from support import source_of

from workbench.backends.emulator.ptx.parser import parse
from workbench.backends.emulator.ptx.syntax import Instruction, Unsupported
from workbench.cli.settings import settings_in, values_in
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.kernel import compile_kernel
from workbench.compiler.source.host_code import HostCode
from workbench.compiler.source.languages import other_language
from workbench.compiler.source.text import code_digest, declared_kernels, self_contained, without_comments
from workbench.core.job import Program
from workbench.core.typography import as_typed
from workbench.course.exercises.includes import confined
from workbench.course.marking.journal import Journal
from workbench.course.marking.roster import read_roster
from workbench.course.marking.submissions import collect
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.choosing import most_like
from workbench.ops.typed_sizes import parse_size

PIECES = [
    *"{}()[]<>\"'\\#;,*/=\n\0 -.%@“\u00a0\ud800é",
    "/*",
    "*/",
    "//",
    "__global__",
    "#include ",
    "..",
    "9" * 30,
    "struct ",
    "namespace ",
]
SOURCE = source_of("peeled") + "\nstruct S { int f() { return 1; } };\nint main() { linear<<<1, 1>>>(); }\n"


def mutations(text, count):
    rng = random.Random(len(text))
    for _ in range(count):
        changed = text
        for _ in range(rng.randint(1, 4)):
            at, other = rng.randrange(len(changed) + 1), rng.randrange(len(text))
            piece = rng.choice([rng.choice(PIECES), "", text[other : other + rng.randrange(40)]])
            changed = changed[:at] + piece + changed[at + rng.choice([0, 1, 1, 30, len(text)]) :]
        yield changed


def read_every_way(source):
    text = as_typed(source)
    assert as_typed(text) == text
    lines = text.count("\n")
    host = HostCode(text)
    for each in host.take_out_at(range(200)):
        host.names_in(each)
    rewritten = without_comments(text), confined(text), host.text
    assert [each.count("\n") for each in rewritten] == [lines] * 3
    for reader in (declared_kernels, code_digest, other_language):
        reader(text)
    self_contained(text, ())
    most_like(LINEAR, text)


def test_source():
    for source in mutations(SOURCE, 150):
        read_every_way(source)


@pytest.mark.parametrize(
    "piece",
    [
        "/* ",
        '"\\',
        "'",
        "“",
        "__global__ ",
        "__global__ f(",
        "(",
        "{",
        "{};",
        "a",
        "#/*",
        "# ",
        "#\\\n",
        " ",
        "\n",
        "struct ",
        "int a;",
        "__global__ __attribute__(()) ",
    ],
)
@pytest.mark.timeout(120)
def test_a_source_of_one_piece_repeated(piece):
    """A parser that starts again at each piece would take hours. The limit only turns that into a failure."""
    read_every_way("__global__ void k(" * (piece in "a (") + piece * (100_000 // len(piece)) + "é")


def test_ptx():
    ptx, read = compile_kernel(Program(source_of("tiled")), None, "compute_80").ptx, 0
    for text in mutations(ptx, 200):
        with contextlib.suppress(Unsupported):
            functions = parse(text).functions.values()
            instructions = [
                each for function in functions for each in function.body or () if isinstance(each, Instruction)
            ]
            assert len(instructions) <= text.count(";")
            assert all(each.spelling.partition(".")[0] in text for each in instructions)
            read += bool(instructions)
    assert 0 < read < 200


def test_a_compilers_log():
    log = """kernel.cu(3): error: identifier "x" is undefined
  x = 1;
h.cuh(2): warning #177-D: no
ptxas error   : uses too much shared data (0x10000 bytes, 0xc000 max)"""
    assert all(findings_in(each, SOURCE, failed=True) for each in mutations(log, 500))


def test_sizes():
    for text in mutations("n=(6,000+2^3)*28//4..9_000..1<<2", 1000):
        with contextlib.suppress(ValueError):
            assert isinstance(parse_size("n", text[2:].partition("..")[0]), int)
            values_in(settings_in([text]))


def test_rosters_and_journals(tmp_path):
    path, mark = tmp_path / "file", {"score": 1.0, "reason": "right", "details": ["a"], "lines": [1]}
    for text in mutations('title\nStudent;Name\nana;"A; Ana"\nbo;Bo\n', 300):
        path.write_bytes(text.encode(errors="surrogatepass"))
        with contextlib.suppress(ValueError):
            assert read_roster(path)
    for text in mutations("\n".join(map(json.dumps, [{"version": 1}, {"seed": 3}, {"key": "k", "mark": mark}])), 300):
        path.write_bytes(text.encode(errors="surrogatepass"))
        assert all(0 <= each.score <= 1 for each in Journal(path).marks.values())


def test_zips(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(good := tmp_path / "good.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ana/vector_add.cu", SOURCE[:200])
    for text in mutations(good.read_bytes().decode("latin-1"), 500):
        (path := tmp_path / "in" / "ana.zip").write_bytes(text.encode("latin-1", errors="replace"))
        with contextlib.suppress(ValueError):  # no answer is left in it
            found = collect(path.parent, ["vector_add"], [], None).found
            assert all(each.mark or each.source == SOURCE[:200] for each in found)
        with contextlib.suppress(ValueError):
            collect(path, ["vector_add"], [], None)
