"""What the lessons ask of a GPU, held against the cards that learners have. No kernel runs."""

import ast
import contextlib
import functools
import itertools
import sys
from unittest.mock import MagicMock

import nbformat
import numpy as np
import pytest
from cards import CARDS, LEARNERS_CARDS
from fitting import check_fit

import workbench as wb
from workbench.compiler.source.text import declared_kernels
from workbench.core.card import HOPPER
from workbench.core.job import Launch
from workbench.core.request import RunRequest
from workbench.course.bugs.gallery import BUGS
from workbench.course.exercises.lookup import find_assignment, folders_of_exercises
from workbench.ops.choosing import kernels_of, resolve
from workbench.ops.jobs import build_job, refusal
from workbench.ops.number_formats import in_format
from workbench.ops.sizes import checked_values
from workbench.ops.sources import make_program
from workbench.ops.values import dim3
from workbench.ops.watchdog import watchdog_refusal
from workbench.system.folders import NOTEBOOKS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs CUDA 12's assembler"),
    pytest.mark.parametrize("card", LEARNERS_CARDS),
]
RUNNING = ("run", "compare", "sweep", "tune")


@functools.cache
def asked_by(path):
    """A lesson's launches of its own kernels, and its (operation, variant, sizes), as on a machine with a GPU."""
    spy, launches = MagicMock(empty=wb.empty, device=lambda: "gpu"), []
    names = {"wb": spy, "np": np, "print": MagicMock()}

    def launch(source, kernel, grid, block, shared=0, defines=None, **rest):
        program = make_program(source, defines or {})
        launches.append(Launch(program, kernel, dim3("grid", grid), dim3("block", block), (), shared))
        return MagicMock()

    for cell in (each.source for each in nbformat.read(path, as_version=4).cells[1:] if each.cell_type == "code"):
        if cell.startswith("%%kernel"):
            source = cell.partition("\n")[2]
            names |= {each: functools.partial(launch, source, each) for each in declared_kernels(source)}
        for statement in [] if cell.startswith("%") else ast.parse(cell).body:
            text, before = ast.unparse(statement), len(spy.method_calls)
            if not (isinstance(statement, ast.Import | ast.ImportFrom) or "subprocess" in text):
                with contextlib.suppress(Exception):  # it goes on to work with results that there are none of
                    exec(text, names)
            assert len(spy.method_calls) > before or not any(f"wb.{each}(" in text for each in RUNNING), text
    return launches, [each for call in spy.method_calls if call[0] in RUNNING for each in _shapes(*call[1], **call[2])]


def _shapes(name, variants=None, dtype=None, **keywords):
    operation = in_format(wb.operations[name], dtype) if dtype else wb.operations[name]
    variants = [variants] if isinstance(variants, str) else variants or [each.name for each in kernels_of(operation)]
    given = {
        key: np.ravel(each).tolist() for key, each in keywords.items() if key in operation.sizes | operation.parameters
    }
    for variant, *values in itertools.product(variants, *given.values()):
        yield operation, variant, checked_values(operation, dict(zip(given, values, strict=True)))


def _within_reach(launches, card):
    """Tensor cores came with compute capability 7.0."""
    return [each for each in launches if card.capability >= (7, 0) or "<mma.h>" not in each.program.text]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb"))[1:], ids=lambda path: path.stem)
def test_a_lesson_fits_but_for_tensor_cores_on_a_card_that_has_none(card, path):
    if path.stem == "18_hopper":
        pytest.skip("it runs on the emulator, whatever the card")
    card, (own, shapes) = CARDS[card], asked_by(path)
    requests = [resolve(*each, card) for each in shapes]
    refused = [each for each in requests if refusal(each, card) or watchdog_refusal(each, card)]
    assert own or requests or "%%cuda" in path.read_text(encoding="utf-8")
    assert all(each.variant.name == "tensor_cores" and card.capability < (8, 0) for each in refused)
    served = [launch for each in requests if each not in refused for launch in build_job(each).launches]
    check_fit(_within_reach([*own, *served], card), card)


def test_every_exercises_solution_fits(card):
    for assignment in map(find_assignment, folders_of_exercises()):
        operation = assignment.operation
        requests = [RunRequest(operation, kernels_of(operation)[0], each) for each in assignment.shapes(seed=0)]
        launches = [launch for each in requests for launch in build_job(each).launches]
        check_fit(_within_reach(launches, CARDS[card]), CARDS[card])


def test_every_bug_of_the_gallery_fits_once_it_is_fixed(card):
    for bug in BUGS.values():
        request = resolve(bug.operation, "fixed", checked_values(bug.operation, bug.showing), CARDS[card])
        if refusal(request, CARDS[card]):
            assert request.variant.capability == HOPPER or CARDS[card].capability < request.variant.capability
        else:
            check_fit(build_job(request).launches, CARDS[card])
