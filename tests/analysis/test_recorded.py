import itertools

import pytest

import workbench as wb
from workbench.analysis.recorded import Recording, recorded_time
from workbench.core.card import H100
from workbench.core.request import RunRequest
from workbench.core.timing import Timing
from workbench.ops.choosing import kernels_of
from workbench.ops.jobs import refusal
from workbench.ops.number_formats import every_format
from workbench.ops.sizes import checked_values
from workbench.ops.sources import text_of

OPERATIONS = [each for operation in wb.operations.values() for each in every_format(operation)]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.name)
def test_the_recording_matches_todays_kernels(operation):
    """After changing a kernel's code or launches, record again: see docs/performance.md."""
    for preset in operation.presets.values():
        values = checked_values(operation, preset)
        for variant in kernels_of(operation):
            if not (variant.fault or refusal(request := RunRequest(operation, variant, values), H100)):
                assert recorded_time(request), (variant.name, values)


def test_a_new_time_replaces_that_of_older_code(tmp_path):
    recording = Recording("a card")
    for sizes, code, us in (("n=1", "old", 1.0), ("n=2", "old", 2.0), ("n=1", "new", 3.0)):
        recording.add(("relu", "scalar", sizes, code), Timing(us, 0.0, (), "a card"))
    recording.write(tmp_path / "times.json")
    assert sorted(us for us, _ in Recording.read(tmp_path / "times.json").times.values()) == [2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.name)
def test_a_rung_that_is_slower_than_the_one_before_says_so(operation):
    for label, preset in operation.presets.items():
        values = checked_values(operation, preset)
        timed = [
            (each, time)
            for each in kernels_of(operation)
            if (time := recorded_time(RunRequest(operation, each, values)))
        ]
        for (_, before), (variant, time) in itertools.pairwise(timed):
            if time.median_us > 1.05 * before.median_us + 0.3:
                assert "slower" in text_of(variant).lower(), (variant.name, label)
