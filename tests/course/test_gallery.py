import pytest
from support import sampled

import workbench as wb
from workbench.course.bugs.gallery import BUGS, kinds_found
from workbench.course.bugs.in_programs import PROGRAM_BUGS


@pytest.mark.parametrize("name", sampled(BUGS, lambda name: BUGS[name].kind))
def test_each_bug_shows_hides_and_is_fixed(device, name):
    bug = BUGS[name]
    _, hiding = bug.operation.presets.values()
    assert bug.kind in kinds_found(bug.run("broken", device))
    for run in (bug.run("fixed", device), bug.run("fixed", device, hiding), bug.run("broken", device, hiding)):
        assert (run.status, [each for each in run.findings if each.kind != "compile"]) == ("passed", [])


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAM_BUGS)
def test_each_bug_of_host_code_shows_and_is_fixed(device, name):
    gallery = wb.bugs(name, device=device)
    assert PROGRAM_BUGS[name].kind in kinds_found(gallery.wait())
    assert "kw-failed" in gallery._page()
    gallery._panel._variant.value = "fixed"
    fixed = gallery.run().wait()
    assert (fixed.stdout, fixed.findings) == ("1 became 2, and 1999 became 3998\n", [])
    assert "1999 became 3998" in gallery._page()


def test_a_fix_shows_the_source_and_the_launch():
    assert "+  if (row >= m || col >= n) return;" in BUGS["missing_guard"].fix().lines
    changed = [line.partition(">>>")[0] for line in BUGS["too_many_threads"].fix().lines if line[0] in "+-"]
    assert changed == ["-kernel<<<(6, 6, 2), (5, 5, 64)", "+kernel<<<(6, 6, 2), (5, 5, 40)"]
    assert all(bug.fix().lines for bug in BUGS.values())
