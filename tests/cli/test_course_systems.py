"""From each course system's download and export to what it imports. The names are made up."""

import csv
import io
import zipfile
from pathlib import Path

import pytest

from workbench.cli.main import main
from workbench.course.exercises.lookup import find_assignment

RIGHT = find_assignment("vector_add").files["solution.cu"]
SLOW = RIGHT.replace("if (i < n) c[i] = a[i] + b[i];", "if (i == 0) for (int j = 0; j < n; ++j) c[j] = a[j] + b[j];")
WRONG = "__global__ void vector_add("


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return packed.getvalue()


@pytest.fixture
def grade(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, roster, *options, status=0):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        if roster:
            (tmp_path / "roster.csv").write_bytes(roster if isinstance(roster, bytes) else roster.encode())
        assert main(["grade", "download.zip", "--seed=1", *["--roster=roster.csv"] * bool(roster), *options]) == status
        return None if status else {row[0]: row[2:] for row in sheet("marks.csv")[1:]}

    return run


def sheet(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def scores(marks):
    return {student: score for student, (score, _) in marks.items()}


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (76),HW 1 (77),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Testa, Zoë",501,502,ztesta,Lab A,4.00,,80
"Testb, Bo",502,501,btestb,Lab A,3.00,,60
"Testb, Bo",503,S503,btestb2,Lab B,,,
"Testc, Cy",504,S504,ctestc,Lab B,,,
"Testd, Di",505,S505,dtestd,Lab B,,,
"Teste, Ed",506,S506,eteste,Lab B,,EX,
"""
CANVAS_FILES = {
    "testazoë_501_9001_vector_add.cu": WRONG,
    "testazoë_LATE_501_9007_vector_add-1.cu": RIGHT,
    "testbbo_502_9002_work.zip": zipped({"src/hw.cu": SLOW, "testazoë_501_9999_notes.txt": ""}),
    "testbbo_503_9003_hw_2_1_final.cu": RIGHT,
    "testccy_504_text.html": "<p>by e-mail</p>",
}


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_canvas(grade, delimiter):
    rows = list(csv.reader(CANVAS.splitlines()))
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    marks = grade(CANVAS_FILES, text.getvalue(), "--column", "hw 1")
    assert scores(marks) == {
        **{"Testa, Zoë": "1.0", "Testb, Bo (502)": "0.5", "Testb, Bo (503)": "1.0"},
        **{"Testc, Cy": "", "Testd, Di": "0.0", "Teste, Ed": "0.0"},
    }
    assert marks["Testa, Zoë"][1].endswith("from vector_add-1.cu, the latest of 2; late")
    for row, points in zip(rows[3:], ["20.00", "10.00", "20.00", "", "0.00", "EX"], strict=True):
        row[6] = points
    assert sheet("marks-gradebook.csv") == rows
    with zipfile.ZipFile("marks-feedback.zip") as upload:
        assert [name.split("_")[1:3] for name in upload.namelist()] == [
            ["501", "9007"],
            ["502", "9002"],
            ["503", "9003"],
        ]
    assert len(sheet("marks-files.csv")) == 1 + 6


def test_a_column_that_is_in_doubt_is_not_overwritten(grade, capsys):
    grade(CANVAS_FILES, CANVAS, "--points=8")
    assert "--column can name one of: Quiz, HW 1." in capsys.readouterr().err
    written = sheet("marks-gradebook.csv")
    assert [row[:-1] for row in written] == list(csv.reader(CANVAS.splitlines()))
    assert [row[-1] for row in written[:5]] == ["vector_add", "", "8.00", "8.00", "4.00"]


def test_another_classs_gradebook_is_refused(grade, capsys):
    grade(CANVAS_FILES, CANVAS.replace('",50', '",70'), status=2)
    assert "Nobody in download.zip is on the roster" in capsys.readouterr().err


MOODLE = """\
\ufeffIdentifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
"Participant 11","Ana Testa",a@example.edu,"Submitted for grading - 2 hours late",,"10,00",-,
"Participant 12","Ana Testa",b@example.edu,"Submitted for grading",,"10,00",-,"Well done.
See me."
"Participant 13","Cy Testc",c@example.edu,"No submission - Assignment is overdue by: 1 day",,"10,00",-,
"Participant 14","Di Testd",d@example.edu,"Submitted for grading",,"10,00",-,
"""


@pytest.mark.parametrize("joint", ["_/", "/", "_"])
def test_moodle(grade, joint):
    files = {f"Ana Testa_{n}_assignsubmission_file{joint}vector_add.cu": text for n, text in ((11, RIGHT), (12, SLOW))}
    marks = grade(files, MOODLE)
    assert list(scores(marks).values()) == ["1.0", "0.5", "0.0", ""]
    assert [reason.endswith("; late") for _, reason in marks.values()] == [True, False, False, False]
    _, first, second, *others = sheet("marks-gradebook.csv")
    assert [row[4] for row in (first, second, *others)] == ["10.00", "5.00", "0.00", ""]
    assert (first[0], first[6], first[7][:18], second[7]) == (
        "Participant 11",
        "-",
        "vector_add: 1 of 1",
        "Well done.\nSee me.",
    )
    with zipfile.ZipFile("marks-feedback.zip") as upload:
        assert "0.5 of 1" in upload.read("Ana Testa_12_assignsubmission_file_/feedback.html").decode()
    assert scores(grade(files, None)) == {"Ana Testa (11)": "1.0", "Ana Testa (12)": "0.5"}


def test_moodles_namesakes_are_not_matched_by_name(grade):
    files = {f"Ana Testa_{n}_assignsubmission_file/vector_add.cu": text for n, text in ((11, RIGHT), (12, SLOW))}
    assert scores(grade(files, "First name,Last name,Email address\nAna,Testa,a@example.edu\n")) == {"Ana Testa": ""}


def test_blackboard(grade):
    headings = [
        "Last Name",
        "First Name",
        "Username",
        "Quiz [Total Pts: 5 Score] |61",
        "HW_1 [Total Pts: 50 Score] |62",
    ]
    rows = [headings, ["Testa", "Ana", "a_testa", "4", "Needs Grading"], ["Testa", "Bo", "testa", "3", ""]]
    files = {
        "HW_1_a_testa_attempt_2026-10-02-09-15-00.txt": "Name: Ana Testa (a_testa)\n",
        "HW_1_a_testa_attempt_2026-10-02-09-15-00_vector_add.cu": WRONG,
        "HW_1_a_testa_attempt_2026-10-03-08-00-00.txt": "Name: Ana Testa (a_testa)\n",
        "HW_1_a_testa_attempt_2026-10-03-08-00-00_second try.cu": RIGHT,
        "HW_1_testa_attempt_2026-10-02-09-15-00_vector_add.cu": SLOW,
    }
    for roster in (None, "\r\n".join(map("\t".join, rows)).encode("utf-16")):
        assert scores(grade(files, roster)) == {"a_testa": "1.0", "testa": "0.5"}
    assert [row[3:] for row in sheet("marks-gradebook.csv")] == [headings[3:], ["4", "50.00"], ["3", "25.00"]]


def test_gradescope(grade):
    metadata = """---
submission_71:
  :submitters:
  - :name: Ana Testa
    :sid: '0501'
    :email: old@example.edu
  - :name: Bo Testb
    :sid:
    :email: B@example.edu
  :created_at: 2026-10-02 09:15:00.000000000 Z
submission_72:
  :submitters:
  - :name: Cy Testc
    :email: c@example.edu
"""
    files = {"submission_metadata.yml": metadata, "submission_71/vector_add.cu": RIGHT, "submission_72/a/b.cu": SLOW}
    files = {f"assignment_4_export/{name}": text for name, text in files.items()}
    roster = """First Name,Last Name,SID,Email,Total Score,Max Points,Lateness (H:M:S)
Ana,Testa,501,a@example.edu,,4.0,00:00:00
Bo,Testb,502,b@example.edu,,4.0,00:00:00
Cy,Testc,503,c@example.edu,,4.0,01:30:00
"""
    for given in (None, roster):
        assert scores(marks := grade(files, given)) == {"Ana Testa": "1.0", "Bo Testb": "1.0", "Cy Testc": "0.5"}
    assert [reason.endswith("; late") for _, reason in marks.values()] == [False, False, True]
    assert [row[4] for row in sheet("marks-gradebook.csv")[1:]] == ["4.00", "4.00", "2.00"]
    assert [(row[0], row[-1]) for row in sheet("marks-mail.csv")][-1] == (
        "c@example.edu",
        "marks-feedback/Cy Testc.html",
    )


def test_a_stray_file_does_not_lower_the_classs_grades(grade, capsys):
    files = {f"test{name}_50{n}_90{n}_vector_add.cu": RIGHT for n, name in enumerate("abb", start=1)}
    grade(files | {"testa_501_99_stencil.cu": ""}, CANVAS, "--column=HW 1")
    assert "Few answered stencil" in capsys.readouterr().err
    assert [row[6] for row in sheet("marks-gradebook.csv")[3:6]] == ["20.00"] * 3
    grade(files, CANVAS, "--exercise=stencil", status=2)


def test_a_column_with_grades_is_never_guessed(grade):
    grade(CANVAS_FILES, CANVAS.replace("Quiz", "Quiz: vector add"))
    assert sheet("marks-gradebook.csv")[3][5] == "4.00"


def test_groups(grade):
    worksheet = (
        "Identifier,Full name,Group,Grade\nParticipant 1,Ana,Red,\nParticipant 2,Bo,Red,\nParticipant 3,Cy,Blue,\n"
    )
    marks = grade({"Red_3_assignsubmission_file/vector_add.cu": RIGHT}, worksheet)
    assert scores(marks) == {"Ana": "1.0", "Bo": "1.0", "Cy": "0.0"}
    assert set(scores(grade({"team1_501_9001_vector_add.cu": RIGHT}, CANVAS)).values()) == {"1.0", ""}
