import subprocess
import sys
import threading

import pytest

import workbench as wb
from workbench.runner.pool import POOLS
from workbench.system.locks import locks_folder, turn_at

HOLDER = """
import sys
from workbench.system.locks import seat, turn_at
with turn_at(sys.argv[1], lambda seconds: None):
    print(seat(), flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_LOCKS", str(tmp_path / "locks"))


def holder(name):
    process = subprocess.Popen([sys.executable, "-c", HOLDER, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return process, int(process.stdout.readline())


def test_the_wait_is_shown_and_a_dead_holder_lets_go():
    process, _ = holder("card")
    with process:
        with turn_at("another card", pytest.fail) as waited:
            assert waited == 0
        with turn_at("card", lambda seconds: process.kill()) as waited:
            assert waited > 0


@pytest.mark.skipif(sys.platform == "win32", reason="ProgramData gives every user these rights")
def test_every_user_can_add_a_lock_and_take_anothers():
    with turn_at("card", pytest.fail):
        modes = [each.stat().st_mode & 0o7777 for each in (locks_folder(), locks_folder() / "card")]
    assert modes == [0o1777, 0o644]


def test_each_process_takes_the_lowest_free_seat():
    (first, _), (second, _), (third, last) = (holder(name) for name in "abc")
    with first, second, third:
        second.communicate()
        fourth, taken = holder("d")
        with fourth:
            assert (last, taken) == (2, 1)


def test_without_a_folder_it_goes_ahead_and_says_so(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WORKBENCH_LOCKS", str(tmp_path / "file" / "locks"))
    with turn_at("card", pytest.fail) as waited:
        assert waited is None


def test_a_run_waits_for_the_card_without_using_up_its_time_limit(gpu):
    POOLS["gpu"].close()
    try:
        assert wb.run("relu", device="gpu").ok
        (card,) = locks_folder().glob("card-*")
        process, _ = holder(card.name)
        with process:
            threading.Timer(3, process.kill).start()
            run = wb.run("relu", device="gpu", timeout=1)
        assert run.ok
        assert any(note.startswith("It waited") for note in run.notes)
    finally:
        POOLS["gpu"].close()
