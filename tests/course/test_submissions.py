import io
import json
import zipfile

import pytest

from workbench.course.exercises.answers import as_output
from workbench.course.marking.roster import Roster, Student, read_roster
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
    found = collect(path, KNOWN, [], roster and Roster(list(map(Student, roster)))).found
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
        "ed/notes.txt": "E",
    }
    laid_out(tmp_path, files)
    (tmp_path / "ed" / "vector_add.cu").symlink_to(tmp_path / "ana" / "vector_add.cu")
    found = found_in(tmp_path, ["Ana", "fay"])
    assert (found["Ana", "vector_add"], found["fay", "vector_add"]) == ("A", "missing")
    assert found["bo", ""].startswith("review: bo.zip cannot be read")
    assert "is over 1,048,576 bytes" in found["cy", "vector_add"]
    assert found["di", "vector_add"].startswith("review: there are different answers")
    assert "is a link" in found["ed", "vector_add"]


def test_only_a_student_who_sent_nothing_is_missing(tmp_path):
    names = {"bo": "answer.pdf", "cy": "vectorAdd.cpp", "di": "hw.tar.gz", "ed": "square.cu"}
    files = {"ana/vector_add.cu": "A", "al/vector_add.cu": "A"} | {f"{who}/{name}": "x" for who, name in names.items()}
    found = found_in(laid_out(tmp_path, files), ["ana", *names, "fay"])
    assert all(
        found[who, "vector_add"].startswith("review:") and name in found[who, "vector_add"]
        for who, name in names.items()
    )
    assert found["fay", "vector_add"] == "missing"


def kernel(name, body=""):
    return f"__global__ void {name}() {{{body}}}\n"


def notebook(*cells):
    made = [{"cell_type": "code", "source": each, "outputs": []} if isinstance(each, str) else each for each in cells]
    return json.dumps({"cells": made})


MINE, OTHER = kernel("k", " /* mine */ "), kernel("k")
NAMED = kernel("vector_add", " /* mine */ ")
PANEL = {
    "cell_type": "code",
    "source": ["wb.exercise('vector_add')"],
    "outputs": [{"data": as_output("vector_add", MINE)}],
}


@pytest.mark.parametrize(
    "files",
    [
        {"hw1_bo_VectorAdd.cu": MINE},
        {"vector-add.cu.txt": MINE},
        {"vector_add.cu": OTHER, "vector_add-1.cu": MINE},
        {"vector_add (2).cu": OTHER, "vector_add(10).cu": MINE},
        {
            "vector_add.cu": MINE,
            "old_vector_add.cu": OTHER,
            "lesson.ipynb": notebook("%%kernel\n" + kernel("vector_add")),
        },
        {"work.zip": zipped({"vector_add.cu": OTHER}), "work (1).zip": zipped({"vector_add.cu": MINE})},
        {"homework.cu": MINE, "notes.txt": "see homework.cu"},
        {"homework.cu": NAMED, "scratch.cu": OTHER},
        {"vector_add/main.cu": MINE},
        {"a.ipynb": notebook("%%kernel\n" + OTHER, "%%kernel\n" + MINE)},
        {"a.ipynb": notebook("%%kernel\n" + NAMED, "%%kernel\n" + OTHER)},
        {"a.ipynb": notebook("%%writefile vector_add.cu\n" + MINE, "%%kernel\n" + kernel("square"))},
        {"a.ipynb": notebook(f"!nvidia-smi\nraise SystemExit\nsource = r'''{MINE}'''")},
        {"a.ipynb": notebook(PANEL, "%%kernel\n" + kernel("vector_add"))},
        {"a.py": f"module = SourceModule({MINE!r})"},
    ],
)
def test_an_answer_is_found_however_it_was_handed_in(tmp_path, files):
    laid_out(tmp_path, {"ana/vector_add.cu": "A"} | {f"bo/{name}": text for name, text in files.items()})
    assert "mine" in found_in(tmp_path)["bo", "vector_add"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.cu": MINE, "b.cu": OTHER},
        {"a.ipynb": notebook("%%kernel\n" + MINE, "%%kernel\n" + kernel("square"))},
        {"vector_add.ipynb": notebook("%%kernel\n" + MINE)[:-9]},
        {"vector_add.ipynb": notebook("wb.exercise('vector_add')")},
    ],
)
def test_an_answer_that_is_in_doubt_is_for_review(tmp_path, files):
    laid_out(tmp_path, {"ana/vector_add.cu": "A"} | {f"bo/{name}": text for name, text in files.items()})
    assert found_in(tmp_path)["bo", "vector_add"].startswith("review:")


def test_another_exercises_file_is_no_answer_to_the_only_one_set(tmp_path):
    laid_out(tmp_path, {"ana/vector_add.cu": "A", "bo/stencil.cu": MINE})
    found = collect(tmp_path, KNOWN, ["vector_add"], Roster([Student("ana"), Student("bo")]))
    assert found.found[1].is_missing
    assert "answers stencil" in found.files[1].outcome


@pytest.mark.parametrize("roster", [None, ["ana", "bo", "cy"]])
def test_loose_files_are_their_namers_and_every_file_is_accounted_for(tmp_path, roster):
    files = {"ana_vector_add.cu": "A", "vector_add-bo.cu": "B", "cy.zip": zipped({"vector_add.cu": "C", ".git/a": ""})}
    laid_out(tmp_path, files | {"vector_add.cu": "?", "list.txt": ""})
    assert found_in(tmp_path, roster) == {(who, "vector_add"): who[0].upper() for who in ("ana", "bo", "cy")}
    found = collect(tmp_path, KNOWN, [], roster and Roster(list(map(Student, roster))))
    assert {each.file: each.outcome.startswith("marked") for each in found.files} == {
        **dict.fromkeys(["ana_vector_add.cu", "vector_add-bo.cu", "cy.zip/vector_add.cu"], True),
        **dict.fromkeys(["cy.zip/.git", "vector_add.cu", "list.txt"], False),
    }
    assert found.notes == ["vector_add.cu is in no student's folder, and was not marked."]


def test_it_stops_where_hardly_anything_matches(tmp_path):
    laid_out(tmp_path, {"s0/vector_add.cu": "A"} | {f"{n}.cu": MINE for n in range(100, 117)})
    with pytest.raises(ValueError, match="Only 1 of the 18 senders"):
        found_in(tmp_path, [f"s{n}" for n in range(18)])
    laid_out(tmp_path / "unnamed", {f"s{n}/homework.cu": MINE for n in range(5)})
    with pytest.raises(ValueError, match="name it with --exercise"):
        found_in(tmp_path / "unnamed")


def test_a_zips_names_in_utf_8_without_the_flag(tmp_path):
    name = "Zoe\u0308".encode()
    packed = zipped({"ana/vector_add.cu": "A", f"{'Q' * len(name)}/vector_add.cu": "Z"}).replace(b"Q" * len(name), name)
    assert found_in(laid_out(tmp_path, {"all.zip": packed}) / "all.zip", ["ana", "Zoë"])["Zoë", "vector_add"] == "Z"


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
    roster = read_roster(laid_out(tmp_path, {"roster.csv": raw}) / "roster.csv")
    assert [each.name for each in roster.students] == ["ana", "zoë"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("17,ana\n18,bo", "head the names' column"), ("student\nLee, Ann", "in quotes"), ("ana\nAna", "twice")],
)
def test_a_doubtful_roster_is_not_guessed_at(tmp_path, text, words):
    with pytest.raises(ValueError, match=words):
        read_roster(laid_out(tmp_path, {"roster.csv": text}) / "roster.csv")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"bo/vector_add_final.cu": MINE, "bo/test_vector_add.cu": "int main() {}"}, "mine"),
        ({"bo/stencil_and_vector_add.cu": kernel("stencil") + NAMED}, "mine"),
        ({"bo/a.ipynb": notebook("%%kernel vector_add\n" + NAMED, "%%kernel old\n" + kernel("vector_add"))}, "mine"),
        ({"bo/vector_add.cu": MINE, "bo-2.zip": zipped({"vector_add.cu": OTHER})}, "mine"),
        ({"hw1_bo_vector_add.cu": MINE, "Bo_Li_vector_add.cu": OTHER}, "mine"),
        ({"bo_vector_add.zip": zipped({"k.cu": MINE})}, "mine"),
        ({"lab_2_14_tue/bo/vector_add.cu": MINE}, "mine"),
        ({"bo/vector_add.cu": MINE, "bo/old/vector_add-1.cu": OTHER}, "review: there are different"),
        ({"bo/a.py": "s = f'__global__ void vector_add({T}* a) {{}}'"}, "review: a.py puts its kernel together"),
        ({"bo.zip": zipped({"work/": ""})}, "review: bo.zip cannot be read: it holds no file"),
    ],
)
def test_a_students_answer_is_never_confused_with_its_neighbours(tmp_path, files, expected):
    laid_out(tmp_path, {"ana/vector_add.cu": "A"} | files)
    found = found_in(tmp_path, ["ana", "bo", "Bo Li"])
    assert expected in found.get(("bo", "vector_add"), found.get(("bo", "")))


def test_a_folder_with_a_students_name_beats_one_above_it_with_anothers_id(tmp_path):
    laid_out(
        tmp_path, {"1/ana/vector_add.cu": "A", "2/bo/vector_add.cu": "B", "r.csv": "id,student\n1,bo\n2,ana\n,Total"}
    )
    found = collect(tmp_path, KNOWN, [], read_roster(tmp_path / "r.csv")).found
    assert {each.student: each.source for each in found} == {"ana": "A", "bo": "B"}
