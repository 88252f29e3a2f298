"""A run's source as the tabs and pictures show it: with costs, with its assembly, and against the rung before."""

import difflib
from dataclasses import dataclass

from workbench.compiler.listing import Listing, ptx_listing, sass_listing
from workbench.compiler.resources import assembled, target_for
from workbench.model.card import H100, Card
from workbench.model.counters import Counters
from workbench.model.job import Launch
from workbench.model.run import Run
from workbench.ops.choosing import kernels_of
from workbench.ops.problem import subject_of
from workbench.runner.pool import card_of


@dataclass(frozen=True)
class Assembly:
    kernel: str
    target: str
    ptx: Listing
    sass: Listing


@dataclass(frozen=True)
class Change:
    before: str
    after: str
    """The two sides' names."""
    lines: list[str]
    """Each starts with +, - or a space. An ellipsis stands for what is left out."""

    @property
    def headline(self) -> str:
        added, removed = (sum(each.startswith(mark) for each in self.lines) for mark in "+-")
        return f"From {self.before} to {self.after}: {added} line{'s' * (added != 1)} added, {removed} removed"


def real_card(run: Run) -> Card:
    return card_of("gpu") if run.device == "gpu" else H100


def find_launch(run: Run, kernel: str | None) -> Launch:
    """The first launch of a kernel. By default, of the last one that the user's own text defines."""
    if not isinstance(run, Run) or not run._launches:
        raise ValueError("This run has no kernel that compiled.")
    launches = {each.kernel: each for each in reversed(run._launches)}
    if kernel is None:
        return max(launches.values(), key=lambda each: _place_in_text(run, each))
    if kernel not in launches:
        raise ValueError(f"This run has no kernel {kernel!r}. Its kernels are: {', '.join(map(str, launches))}.")
    return launches[kernel]


def _place_in_text(run: Run, launch: Launch) -> int:
    return run._source.rfind(f"{(launch.kernel or '').partition('<')[0].rpartition('::')[2]}(")


def assembly_of(run: Run, kernel: str | None) -> Assembly:
    launch, card = find_launch(run, kernel), real_card(run)
    built = assembled(launch, card)
    return Assembly(built.name, target_for(card), ptx_listing(built), sass_listing(built))


def costs_of(counters: Counters) -> dict[str, tuple[int, int]]:
    """Each cost, and the least that it could be."""
    return {
        "global sectors": (
            counters.global_load_sectors + counters.global_store_sectors,
            counters.global_load_ideal_sectors + counters.global_store_ideal_sectors,
        ),
        "shared wavefronts": (
            counters.shared_load_wavefronts + counters.shared_store_wavefronts,
            counters.shared_load_ideal_wavefronts + counters.shared_store_ideal_wavefronts,
        ),
        "warp instructions": (counters.warp_instructions, -(-counters.thread_instructions // 32)),
    }


def costliest_line(counters: Counters) -> tuple[int, str]:
    """The line with the largest share of any cost, an excess first, and a headline that says so."""
    totals = costs_of(counters)
    shares = [
        (actual > 1.5 * ideal and actual > 0.25 * totals[name][0], actual / totals[name][0], line, name)
        for line, own in counters.by_line.items()
        for name, (actual, ideal) in costs_of(own).items()
        if actual
    ]
    _, share, line, name = max(shares)
    return line, f"Line {line} has {share:.0%} of the {name}"


def change_of(run: Run) -> Change | None:
    """An edit against its original, or else a rung against the one before."""
    if not (subject := subject_of(run)):
        return None
    variant, rungs = subject.variant, kernels_of(subject.operation)
    if subject.edited and run._source:
        return changes(variant.name, variant._text, "your edit", run._source)
    before = [each for each in rungs[: rungs.index(variant)] if each._text != variant._text]
    return changes(before[-1].name, before[-1]._text, variant.name, variant._text) if before else None


def changes(old_name: str, old: str, new_name: str, new: str) -> Change:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[3:]
    return Change(old_name, new_name, ["…" if line.startswith("@@") else line for line in lines])
