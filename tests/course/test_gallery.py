import pytest
from support import sampled

from workbench.course.bugs.gallery import BUGS, kinds_found


@pytest.mark.parametrize("name", sampled(BUGS, lambda name: BUGS[name].kind))
def test_each_bug_shows_hides_and_is_fixed(device, name):
    bug = BUGS[name]
    _, hiding = bug.operation.presets.values()
    assert bug.kind in kinds_found(bug.run("broken", device))
    for run in (bug.run("fixed", device), bug.run("fixed", device, hiding), bug.run("broken", device, hiding)):
        assert (run.status, [each for each in run.findings if each.kind != "compile"]) == ("passed", [])


def test_a_fix_shows_the_source_and_the_launch():
    assert "+  if (row >= m || col >= n) return;" in BUGS["missing_guard"].fix().lines
    changed = [line.partition(">>>")[0] for line in BUGS["too_many_threads"].fix().lines if line[0] in "+-"]
    assert changed == ["-kernel<<<(6, 6, 2), (5, 5, 64)", "+kernel<<<(6, 6, 2), (5, 5, 40)"]
    assert all(bug.fix().lines for bug in BUGS.values())
