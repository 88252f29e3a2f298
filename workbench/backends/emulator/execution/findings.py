"""Collects a launch's findings, so that a fault repeated by a million threads is one finding with a count."""

from dataclasses import replace

from workbench.backends.emulator.memory.address_space import LOCAL_MEMORY, SLACK
from workbench.core.finding import FaultingAccesses, Finding, Kind, Race, Severity, cause_of

_MOST = 20
_SYMPTOMS = ("race", "uninitialized")


class Findings:
    def __init__(self) -> None:
        self._found: dict[object, Finding] = {}
        self._marked: dict[object, Finding] = {}
        self.counts_are_complete = True

    @property
    def has_marked(self) -> bool:
        return bool(self._marked)

    def add(self, finding: Finding, place: object = None) -> None:
        """Add or count a finding. `place` tells those of one kind apart, where their line does not."""
        if finding.buffer != SLACK:  # there, the overrun that led to it is the fault
            _count(self._found, finding, place)

    def add_marked(self, finding: Finding, place: object = None) -> None:
        """The same for a finding of the marked build."""
        _count(self._marked, finding, place)

    def summary(self) -> list[Finding]:
        """The findings to report, less those that merely follow from another."""
        found = _of_both_builds(list(self._found.values()), list(self._marked.values()))
        errors = [each for each in found if each.severity == "error"]
        broken_barrier = any(each.kind == "barrier" for each in errors)
        raced = {each.buffer for each in errors if each.kind == "race"}
        kept = [
            each
            for each in found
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


def _count(found: dict[object, Finding], finding: Finding, place: object) -> None:
    key = finding.kind, finding.severity, finding.buffer, place or finding.line
    found[key] = replace(found[key], count=found[key].count + finding.count) if key in found else finding


def _of_both_builds(ordinary: list[Finding], marked: list[Finding]) -> list[Finding]:
    """Each fault once. Where both show one, the ordinary build's word stands, but only marks name a local variable."""
    # In an unrolled loop, a thread that has run out of rounds may seem to the ordinary build to go on working.
    exits = {(each.line, each.block, each.thread) for each in marked if _is(each, "barrier", "warning")}
    ordinary = [
        each for each in ordinary if not (_is(each, "barrier") and (each.line, each.block, each.thread) in exits)
    ]
    stated = [each for each in ordinary if each.severity == "error"]
    known = {(each.kind, each.line, each.buffer) for each in stated if each.buffer}
    marked = [each for each in marked if (each.kind, each.line, each.buffer) not in known]
    if any(each.kind == "barrier" for each in stated):
        marked = [each for each in marked if each.kind != "barrier"]
    if any(_is(each, "barrier") for each in marked):
        marked = [each for each in marked if not _is(each, "barrier", "warning")]
    overrun = {each.buffer for each in marked if _is(each, "out-of-bounds")}
    marked = [each for each in marked if not (overrun and each.kind == "uninitialized")]
    if any(each.buffer == LOCAL_MEMORY and each.kind == "out-of-bounds" for each in stated):
        marked = list(map(_as_fatal, marked))
    is_unset = any(each.kind == "uninitialized" for each in marked)

    def follows(finding: Finding) -> bool:
        if finding.buffer in (None, LOCAL_MEMORY) and finding.kind == "uninitialized":
            return is_unset or bool(overrun)
        if finding.buffer == LOCAL_MEMORY:
            return finding.kind == "out-of-bounds" and bool(overrun)
        return finding.kind in _SYMPTOMS and finding.buffer in overrun

    return [*marked, *(each for each in ordinary if not follows(each))]


def _as_fatal(finding: Finding) -> Finding:
    """For an overrun that stands in for the one that ended the launch."""
    cause = cause_of(finding)
    return (
        replace(finding, _cause=replace(cause, is_survived=False)) if isinstance(cause, FaultingAccesses) else finding
    )


def _is(finding: Finding, kind: Kind, severity: Severity = "error") -> bool:
    return (finding.kind, finding.severity) == (kind, severity)


def _is_in_one_warp(finding: Finding) -> bool:
    return isinstance(race := cause_of(finding), Race) and race.is_in_one_warp
