"""Each case prints what it printed on an H100. A comment at a line's end names the finding that belongs there."""

import json
import re
from pathlib import Path

import pytest

import workbench as wb
from workbench.runner.pool import card_of

CASES = Path(__file__).with_name("cases")
RECORDED = json.loads(CASES.with_name("recorded.json").read_text())
QUICK = ("vector_add.cu", "rows_of_785.cu", "convolution.cu", "streams_race.cu", "pycuda_plain.py")


def marked(case):
    marks = (re.search(r"  (?://|#) ([a-z-]+)$", line) for line in case.read_text().split("\n"))
    return {(mark[1], number) for number, mark in enumerate(marks, start=1) if mark}


def test_every_case_is_recorded():
    assert {each.name for each in CASES.iterdir() if each.suffix in (".cu", ".py")} == set(RECORDED)


@pytest.mark.parametrize(
    "name", [each if each in QUICK else pytest.param(each, marks=pytest.mark.slow) for each in RECORDED]
)
def test_a_program_does_what_it_did_on_the_card_and_its_faults_are_placed(name, device):
    if name == "properties.cu" and device == "gpu" and "H100" not in card_of(device).name:
        pytest.skip("it prints the card's own figures")
    run = wb.execute(CASES / name, device=device, quiet=True)
    assert {"stdout": run.stdout, "exit_code": run.exit_code} == RECORDED[name]
    assert {(each.kind, each.line) for each in run.findings if each.kind != "leak"} == marked(CASES / name)
    assert {each.file for each in run.findings} <= {str(CASES / name)}
