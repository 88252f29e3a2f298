"""Every rung on the cards that learners have: it fits, or it is refused with a reason."""

import itertools
import sys
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from cards import CARDS, LEARNERS_CARDS
from fitting import check_fit
from support import request_for, sampled, source_of

import workbench as wb
from workbench.core.card import EMULATED, HOPPER, WATCHDOG_SECONDS
from workbench.core.outcome import Outcome
from workbench.experiments.calibration import Calibration
from workbench.ops import fitting
from workbench.ops.choosing import kernels_of, resolve
from workbench.ops.editing.variants import LAUNCH, edited, launch_text
from workbench.ops.jobs import build_job, refusal
from workbench.ops.number_formats import every_format, format_of
from workbench.ops.sizes import checked_values
from workbench.ops.watchdog import likely_seconds, watchdog_refusal
from workbench.runner import capacity
from workbench.runner.host import Host

NEEDS = {"last_block": (7, 0), "skinny": (8, 0), "tensor_cores": (8, 0), "aligned_copies": (8, 0)}
CUBED = dict.fromkeys("mnk", 4096)


@pytest.fixture(autouse=True)
def _roomy_host(monkeypatch):
    monkeypatch.setattr(capacity.psutil, "virtual_memory", lambda: SimpleNamespace(total=1 << 40))


def at_presets(operation, variant, card):
    shapes = ({}, *operation.presets.values())
    return [resolve(operation, variant, checked_values(operation, sizes), card) for sizes in shapes]


@pytest.mark.parametrize(
    ("card", "name"),
    sampled([(card, name) for card in LEARNERS_CARDS for name in sorted(wb.operations, key="sum".__ne__)], len),
)
def test_auto_always_has_a_rung_that_is_under_the_watchdog(card, name):
    card = CARDS[card]
    for request in at_presets(wb.operations[name], "auto", card):
        assert not refusal(request, card)
        assert not watchdog_refusal(request, card)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs CUDA 12's assembler")
@pytest.mark.parametrize("name", wb.operations)
@pytest.mark.parametrize("card", LEARNERS_CARDS)
def test_a_rung_compiles_and_fits_unless_the_card_lacks_its_instructions_or_the_memory(card, name):
    card, launches = CARDS[card], []
    for operation, variant in ((e, variant) for e in every_format(wb.operations[name]) for variant in kernels_of(e)):
        if format_of(operation) == "float16":  # it takes just what bfloat16 takes
            continue
        is_too_new = variant.capability == HOPPER or card.capability < NEEDS.get(variant.name, (0, 0))
        for request in at_presets(operation, variant.name, card):
            if not (obstacle := refusal(request, card)):
                assert not is_too_new
                launches += build_job(request).launches
            elif is_too_new:
                assert "compute capability" in obstacle.text or "no longer have" in obstacle.text
            elif not refusal(request, EMULATED):  # which has the largest card's limits
                assert "of arrays" in obstacle.text or variant.name.startswith("cached"), obstacle
    check_fit(launches, card)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs CUDA 12's assembler")
@pytest.mark.parametrize("card", LEARNERS_CARDS)
def test_calibration_fits(card):
    launches, ticks = [], itertools.count(1)

    def call(seconds, function, *arguments):
        """Keep the launches, and give times that rise."""
        launches.extend(arguments[0].launches if function is Host.execute else ())
        answers = {Host.execute: Outcome(completed=True), Host.time: [SimpleNamespace(median_us=next(ticks))]}
        return answers.get(function, 1 << 20)

    assert Calibration(MagicMock(call=call), CARDS[card]).profile().rates.tensor_cycles > 0
    check_fit(launches, CARDS[card])


@pytest.mark.parametrize("card", ["RTX3060", "RTX4090", "RTX5090"])
def test_tensor_cores_take_smaller_tiles_where_there_is_less_shared_memory(card):
    card, matmul = CARDS[card], wb.operations["matmul"]
    request = resolve(matmul, "auto", checked_values(matmul, CUBED), card)
    assert request.variant.name == "tensor_cores"
    assert (
        build_job(request).launches[0].shared <= 101_376 < build_job(replace(request, card=EMULATED)).launches[0].shared
    )
    texts = {LAUNCH: launch_text(matmul, request.variant) + "\n"}
    assert not refusal(replace(request, variant=edited(matmul, request.variant, "", texts)), card)


@pytest.fixture
def on(monkeypatch):
    def refusal_on(card, request, is_patient=False):
        monkeypatch.setattr(fitting, "card_of", lambda device: CARDS[card])
        return fitting.refusal_on("gpu", request, is_patient)

    return refusal_on


def test_a_preset_that_the_watchdog_would_stop_is_refused_with_one_that_it_would_not(on):
    request = request_for("matmul", "thread_per_row", **CUBED)
    assert 'The preset "1,024 cubed: for a GPU" stays under that.' in str(on("RTX3060", request))
    assert on("RTX3060", replace(request, source=source_of("thread_per_row", "matmul") + "// a remark"))
    assert not on("T4", request)
    assert not on("RTX3060", request, is_patient=True)
    assert not on("RTX3060", replace(request, source=source_of("coalesced", "matmul")))
    assert not on("RTX3060", request_for("matmul", "coalesced", **CUBED))


@pytest.mark.slow
@pytest.mark.parametrize("card", [name for name, each in CARDS.items() if each.has_watchdog])
def test_every_preset_that_is_let_through_has_a_time_under_the_watchdog(on, card):
    for operation in wb.operations.values():
        for variant in kernels_of(operation):
            for request in at_presets(operation, variant.name, CARDS[card])[1:]:
                if not (variant.fault or on(card, request)):
                    assert likely_seconds(request, request.values, CARDS[card]) < WATCHDOG_SECONDS
