import io
import zipfile

import pytest

from workbench.course.marking.roster import read_roster
from workbench.course.marking.submissions import collect

KNOWN = ["vector_add", "stencil"]


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return packed.getvalue()


def laid_out(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder


def found_in(path, roster=None):
    found = collect(path, KNOWN, [], roster).found
    return {(each.student, each.exercise): each.mark.reason if each.mark else each.source for each in found}


CLUTTER = {
    "__MACOSX/ana/._vector_add.cu": "x",
    "ana/.ipynb_checkpoints/vector_add.cu": "x",
    "ana/notes.pdf": "x",
    "list.txt": "x",
}
CLASS = {"ana/vector_add.cu": "A", "bo/week 1/Vector_Add.CU": "B", **CLUTTER}
LAYOUTS = {
    "folders": lambda: CLASS,
    "wrapped": lambda: {f"hand-in/{name}": text for name, text in CLASS.items()},
    "a zip each": lambda: {"ana.zip": zipped({"vector_add.cu": "A"}), "bo.ZIP": zipped({"bo\\vector_add.cu": "B"})},
    "a zip in each folder": lambda: {"ana/work.zip": zipped({"vector_add.cu": "A"}), "bo/vector_add.cu": "B"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("roster", [None, ["ana", "bo"]])
def test_layouts(tmp_path, layout, as_zip, roster):
    files = LAYOUTS[layout]()
    path = laid_out(tmp_path, {"all.zip": zipped(files)}) / "all.zip" if as_zip else laid_out(tmp_path, files)
    assert found_in(path, roster) == {("ana", "vector_add"): "A", ("bo", "vector_add"): "B"}


def test_one_student_with_a_folder_for_each_week_is_not_a_class(tmp_path):
    laid_out(tmp_path, {"ana/week1/vector_add.cu": "A", "ana/week2/stencil.cu": "S"})
    assert set(found_in(tmp_path)) == {("ana", "vector_add"), ("ana", "stencil")}


def test_no_entry_of_a_zip_lands_anywhere(tmp_path):
    hostile = {
        "../bo/vector_add.cu": "X",
        "../../escaped.cu": "X",
        f"{tmp_path}/absolute.txt": "X",
        "vector_add.cu": "A",
    }
    folder = laid_out(tmp_path / "in", {"ana.zip": zipped(hostile)})
    assert found_in(folder) == {("ana", "vector_add"): "A"}
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["ana.zip", "in"]


def test_what_cannot_be_read_gets_a_reason(tmp_path):
    files = {
        "ana/vector_add.cu": "A",
        "bo.zip": "not a zip",
        "cy.zip": zipped({"vector_add.cu": " " * 50_000_000}),
        "di/vector_add.cu": "1",
        "di/old/vector_add.cu": "2",
        "ed/vectoradd.cu": "E",
    }
    laid_out(tmp_path, files)
    (tmp_path / "ed" / "vector_add.cu").symlink_to(tmp_path / "ana" / "vector_add.cu")
    found = found_in(tmp_path, ["Ana", "fay"])
    assert (found["Ana", "vector_add"], found["fay", "vector_add"]) == ("A", "missing")
    assert found["bo", ""].startswith("review: bo.zip cannot be read")
    assert "is over 1,048,576 bytes" in found["cy", "vector_add"]
    assert found["di", "vector_add"].startswith("review: there are different answers")
    assert "is a link" in found["ed", "vector_add"]


def test_work_under_a_name_that_is_nearly_right_is_for_review(tmp_path):
    names = {"bo": "vector_add (1).cu", "cy": "vectorAdd.cpp", "di": "hw.tar.gz", "ed": "square.cu"}
    laid_out(tmp_path, {"ana/vector_add.cu": "A"} | {f"{student}/{name}": "x" for student, name in names.items()})
    found = found_in(tmp_path, ["ana", *names])
    assert [found[each, "vector_add"][:7] for each in names] == ["review:"] * 3 + ["missing"]


def test_sections(tmp_path):
    laid_out(tmp_path, {f"{folder}/vector_add.cu": "A" for folder in ("one/ana", "one/bo", "two/cy")})
    assert [student for student, _ in found_in(tmp_path, ["ana", "bo", "cy"])] == ["ana", "bo", "cy"]
    assert "give a --roster" in collect(tmp_path, KNOWN, [], None).notes[0]
    with pytest.raises(ValueError, match="Nobody in"):
        found_in(tmp_path, ["Ana Lee"])


@pytest.mark.parametrize(
    "raw",
    [
        "username,role\nana,student\nzoë,teacher".encode(),
        b"ana\nzo\xc3\xab\n\n",
        "student\r\nana\r\n zoë \r\n".encode("utf-16"),
        "Autumn class;;\nName;Username;Mail\nAna A;ana;a@example.org\n;;\nZ;zoë;\n".encode("cp1252"),
        '\ufeff"Student","Name"\nana,"A, Ana"\nzoë,Z\n'.encode(),
    ],
)
def test_rosters(tmp_path, raw):
    assert read_roster(laid_out(tmp_path, {"roster.csv": raw}) / "roster.csv") == ["ana", "zoë"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("17,ana\n18,bo", "head the names' column"), ("student\nLee, Ann", "in quotes"), ("ana\nAna", "twice")],
)
def test_a_doubtful_roster_is_not_guessed_at(tmp_path, text, words):
    with pytest.raises(ValueError, match=words):
        read_roster(laid_out(tmp_path, {"roster.csv": text}) / "roster.csv")
