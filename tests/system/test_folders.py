import time

import pytest

from workbench.system.folders import harmless_name, kept_beside, move_aside


def test_texts_set_aside_within_one_tick_of_the_clock_are_all_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 1_800_000_000_000_000_000)
    for text in "abc":
        (tmp_path / "answer.cu").write_text(text)
        move_aside(tmp_path / "answer.cu")
    assert [each.read_text() for each in kept_beside(tmp_path / "answer.cu")] == list("abc")


@pytest.mark.parametrize(("name", "is_a_device"), [("AUX", True), ("com1.cu.json", True), ("conv", False)])
def test_only_a_devices_name_is_changed(name, is_a_device):
    assert (harmless_name(name) != name) == is_a_device
