"""A run's code as the tabs and pictures show it: its assembly, its resources, and its change from the rung before."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from workbench.compiler.listing import Assembly, disassemble
from workbench.compiler.resources import Resources, resources_of
from workbench.core.card import H100, Card
from workbench.core.finding import Rejected
from workbench.core.job import Launch
from workbench.core.operation import Variant, traits_of
from workbench.core.result import Run, evidence, ladder_request
from workbench.core.typography import as_typed
from workbench.ops.choosing import kernels_of
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.sources import is_edited, text_of
from workbench.runner.host import Host
from workbench.runner.pool import card_of
from workbench.runner.worker import SECONDS_TO_PREPARE
from workbench.runner.workspace import Workspace

T = TypeVar("T")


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
    if not isinstance(run, Run) or not evidence(run).launches:
        raise ValueError("This run has no kernel that compiled.")
    launches = {each.kernel: each for each in reversed(evidence(run).launches)}
    if kernel is None:
        return max(launches.values(), key=lambda each: _place_in_text(run, each))
    if kernel not in launches:
        raise ValueError(f"This run has no kernel {kernel!r}. Its kernels are: {', '.join(map(str, launches))}.")
    return launches[kernel]


def _place_in_text(run: Run, launch: Launch) -> int:
    return evidence(run).source.rfind(f"{(launch.kernel or '').partition('<')[0].rpartition('::')[2]}(")


def assembly_of(run: Run, kernel: str | None) -> Assembly:
    return _in_a_worker(disassemble, find_launch(run, kernel), real_card(run))


def resources_on(card: Card, launch: Launch) -> Resources:
    return _in_a_worker(resources_of, launch, card)


def _in_a_worker(compiling: Callable[[Launch, Card], T], launch: Launch, card: Card) -> T:
    """Assemble a launch's kernel apart from the notebook, where the compiler's limits hold."""
    with Workspace("cpu") as workspace:
        try:
            return workspace.call(SECONDS_TO_PREPARE, Host.compile, compiling, launch, card)
        except Rejected as rejection:
            raise ValueError(f"This kernel cannot be assembled for {card.name}. {rejection.findings[0]}") from None


def change_of(run: Run) -> Change | None:
    """An edit against its original, or else a rung against the one before."""
    if not (request := ladder_request(run)):
        return None
    variant, rungs = request.variant, kernels_of(request.operation)
    if is_edited(request) and evidence(run).source:
        unedited = _listing(traits_of(variant).original or variant)
        return changes(variant.name, unedited, "your edit", _listing(variant, request.source))
    if isinstance(request.operation, OwnKernel):
        before = rungs[: [each.name for each in rungs].index(variant.name)]
        return changes(before[-1].name, _listing(before[-1]), variant.name, _listing(variant)) if before else None
    before = [each for each in rungs[: rungs.index(variant)] if text_of(each) != text_of(variant)]
    return changes(before[-1].name, text_of(before[-1]), variant.name, text_of(variant)) if before else None


def _listing(variant: Variant, source: str | None = None) -> str:
    """Its source, and then its launch, its own parameters and its edited headers, where it has those as text."""
    traits = traits_of(variant)
    texts = {**traits.texts, "parameters": "".join(f"{name} = {each}\n" for name, each in traits.settings.items())}
    tabs = (f"\n// {tab}\n{text}" for tab, text in texts.items() if text)
    return "".join([as_typed(text_of(variant) if source is None else source).rstrip("\n") + "\n", *tabs])


def changes(old_name: str, old: str, new_name: str, new: str) -> Change:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[3:]
    return Change(old_name, new_name, ["…" if line.startswith("@@") else line for line in lines])
