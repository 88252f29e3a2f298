"""Collects a launch's findings, so that a fault repeated by a million threads is one finding with a count."""

from dataclasses import replace

from workbench.backends.emulator.memory.address_space import SLACK
from workbench.core.finding import Finding, Race, cause_of

_MOST = 20
_SYMPTOMS = ("race", "uninitialized")


class Findings:
    def __init__(self) -> None:
        self._found: dict[object, Finding] = {}
        self.counts_are_complete = True

    def add(self, finding: Finding, place: object = None) -> None:
        """Add or count a finding. `place` tells those of one kind apart, where their line does not."""
        if finding.buffer == SLACK:
            return  # the overrun that led there is the fault
        key = finding.kind, finding.severity, finding.buffer, place or finding.line
        if known := self._found.get(key):
            self._found[key] = replace(known, count=known.count + finding.count)
        else:
            self._found[key] = finding

    def summary(self) -> list[Finding]:
        """The findings to report, less those that merely follow from another."""
        errors = [each for each in self._found.values() if each.severity == "error"]
        broken_barrier = any(each.kind == "barrier" for each in errors)
        raced = {each.buffer for each in errors if each.kind == "race"}
        kept = [
            each
            for each in self._found.values()
            if not (broken_barrier and each.kind in _SYMPTOMS)
            and not (
                each.buffer in raced and (each.kind, each.severity) in (("uninitialized", "error"), ("race", "warning"))
            )
        ]
        # What mends a race between warps mends those within one too, so it comes first.
        kept.sort(key=lambda each: (each.severity, each.kind in _SYMPTOMS, _is_in_one_warp(each)))
        return [self._with_count(each) for each in kept[:_MOST]]

    def _with_count(self, finding: Finding) -> Finding:
        if finding.count == 1 or (finding.kind, finding.severity) == ("unsupported", "warning"):
            return finding
        number = f"{'' if self.counts_are_complete else 'at least '}{finding.count:,}"
        repeats = finding.kind in (*_SYMPTOMS, "barrier")
        tally = f"It happens {number} times." if repeats else f"{number.capitalize()} threads fault here."
        return replace(finding, message=f"{finding.message} {tally}")


def _is_in_one_warp(finding: Finding) -> bool:
    return isinstance(race := cause_of(finding), Race) and race.is_in_one_warp
