"""The emulator beside a program on a card. It finds where a launch failed, and the faults that a card passes over."""

import contextlib
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from workbench.backends.context import Executed
from workbench.backends.plan import Plan
from workbench.core.card import EMULATED
from workbench.core.finding import Finding, Rejected
from workbench.programs.session.modules import Function, Loaded, compiled
from workbench.programs.session.snapshots import Snapshot
from workbench.runner.workspace import Workspace

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

_HUNT = Plan(seconds=4.0, inspection=1e7, needs_results=False, hunts_fault=True)
_LOOK = Plan(seconds=4.0, inspection=1e7, needs_results=False, effort=2e8)
_USES_TEXTURES = re.compile(r"^\s*(?:tex|suld|sust)\.", re.MULTILINE)


class Replays:
    def __init__(self, session: "Session") -> None:
        self._session, self._workspace = session, Workspace("cpu", session.workspace.monitor)
        self._context: Any = None
        self._loaded: set[Loaded] = set()

    def explained(self, function: Function, snapshot: Snapshot, on_card: Executed, is_kept: bool) -> Executed:
        """What the card did, with what the emulator finds in the same launch."""
        if _USES_TEXTURES.search(function.kernel.ptx):
            return on_card
        replayed = None
        with contextlib.suppress(Rejected):
            replayed = self._replay(function, snapshot, _HUNT if on_card.error else _LOOK)
        if replayed is None:
            self._context, self._loaded = None, set()
            return on_card
        found = [each for each in replayed.outcome.findings if _is_sound(each, has_failed=bool(on_card.error))]
        is_explained = any(each.severity == "error" and each.kind not in ("race", "uninitialized") for each in found)
        if is_explained and not snapshot.is_whole:
            self._session.notes["A failed launch was replayed on zeros, since its arrays were too large to keep."] = (
                None
            )
        loop = next((each.line for each in replayed.outcome.findings if each.kind == "timeout"), None)
        symptoms = [replace(each, line=loop) if each.kind == "timeout" else each for each in on_card.outcome.findings]
        outcome = replace(
            on_card.outcome,
            findings=found + ([] if is_explained else symptoms),
            inspected=replayed.outcome.inspected,
            inspection=replayed.outcome.inspection,
            effort=replayed.outcome.effort,
        )
        return replace(on_card, outcome=outcome, footprints=[*on_card.footprints, *replayed.footprints])

    def close(self) -> None:
        self._workspace.__exit__()

    def _replay(self, function: Function, snapshot: Snapshot, plan: Plan) -> Executed:
        self._context, loaded = self._context or self._session.open_context(self._workspace), function.loaded
        if loaded not in self._loaded:
            module = loaded.module
            self._context.load(compiled(self._workspace, module.program, list(module.kernels), EMULATED, loaded.source))
            self._loaded.add(loaded)
        replayed: Executed = self._context.replay(snapshot.job, plan, self._session.streams.are_several)
        return replayed


def _is_sound(finding: Finding, has_failed: bool) -> bool:
    """An address of the card's that a snapshot cannot translate, such as a function's, is wild on the emulator."""
    if finding.kind in ("timeout", "unsupported"):
        return False
    return has_failed or finding.buffer is not None or finding.kind in ("race", "barrier", "uninitialized")
