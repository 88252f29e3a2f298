import workbench as wb
from workbench.course.exercises.answers import answer_in
from workbench.course.exercises.lookup import find_assignment

FILES = find_assignment("vector_add").files


def type_answer(panel, text):
    panel._editor._receive(panel._editor, {"type": "edit", "file": panel._editor.file, "text": text}, [])


def test_from_the_stub_to_full_marks(tmp_path):
    panel = wb.exercise("vector_add", folder=tmp_path)
    assert not list(tmp_path.glob("*.cu"))
    assert panel.check().wait() == 0
    assert "The smallest shape that fails is n" in panel._verdict.value
    assert "<img" in panel._explorer._html
    assert "diff" not in [name for name, button in panel._explorer._tabs.items() if button.layout.display is None]
    panel._hint.click()
    assert (panel._hints.value.count("Hint 1 of"), panel._hints.value.count("Hint 2 of")) == (1, 0)
    type_answer(panel, FILES["solution.cu"].replace("if (i < n) c[i]", "if (i < n) i = i * 7919ll % n, c[i]"))
    assert 0.5 <= panel.check().wait() < 1
    assert panel._explorer._tab == "coalescing"
    type_answer(panel, FILES["solution.cu"])
    assert panel.check().wait() == wb.check("vector_add", folder=tmp_path) == 1
    assert wb.exercise("vector_add", folder=tmp_path)._editor.text == (tmp_path / "vector_add.cu").read_text()


def test_no_answer_is_lost_to_another_panel_or_to_starting_again(tmp_path):
    first, second = (wb.exercise("vector_add", folder=tmp_path) for _ in range(2))
    type_answer(first, "// first")
    type_answer(second, "// second")
    second._start_again()
    assert {path.read_text() for path in tmp_path.glob("vector_add.cu*")} == {"// first", "// second", FILES["stub.cu"]}


def test_check_takes_an_edit_made_in_another_editor(tmp_path):
    panel = wb.exercise("vector_add", folder=tmp_path)
    (tmp_path / "vector_add.cu").write_text(FILES["solution.cu"])
    assert panel.check().wait() == 1
    assert panel._editor.text == FILES["solution.cu"]


def test_an_earlier_answer_can_be_restored_in_a_later_panel(tmp_path):
    type_answer(first := wb.exercise("vector_add", folder=tmp_path), "// first")
    first._start_again()
    later = wb.exercise("vector_add", folder=tmp_path)
    later._earlier.menu.index = 1
    later._earlier.restore.click()
    assert later._editor.text == (tmp_path / "vector_add.cu").read_text() == "// first"


def test_the_still_copy_holds_an_answer_that_was_begun(tmp_path):
    panel = wb.exercise("vector_add", folder=tmp_path)
    assert answer_in(panel._attachments()) is None
    panel._restore("// mine")
    assert answer_in(panel._attachments()) == ("vector_add", "// mine")


def test_a_challenge_keeps_the_best_answer_for_a_later_panel(tmp_path):
    files, panel = find_assignment("fastest_transpose").files, wb.exercise("fastest_transpose", folder=tmp_path)
    assert panel._to_best.layout.display == "none"
    type_answer(panel, files["solution.cu"])
    assert panel.check().wait() == 1
    type_answer(panel, files["stub.cu"])
    assert 0.5 < panel.check().wait() < 1
    assert "times as long as your best estimated time" in panel._page()
    assert "The next rung is shared_tile" in panel._verdict.value
    assert panel._explorer._tab == "where the time goes"
    later = wb.exercise("fastest_transpose", folder=tmp_path)
    assert "estimated for an H100" in later._bests.value
    later._to_best.click()
    assert later._editor.text == files["solution.cu"]
    assert [each.read_text() for each in tmp_path.glob("*.kept")] == [files["stub.cu"]]
