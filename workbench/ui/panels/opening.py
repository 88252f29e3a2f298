"""`wb.panel`: a live panel for an operation, or for a kernel of your own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.core.operation import Operation, Values, Variant, traits_of
from workbench.core.request import RunRequest
from workbench.core.result import Run, timed_request
from workbench.ops.catalogue import operation_for
from workbench.ops.choosing import find_variant, resolve
from workbench.ops.editing.variants import edited
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.ladder import ladder_of
from workbench.ops.sizes import checked_values
from workbench.ops.sources import check_source, text_of
from workbench.runner.execution import Options
from workbench.runner.pool import card_of, choose_device
from workbench.ui.pages.tabs import View
from workbench.ui.panels.initial_state import InitialState
from workbench.ui.panels.operation import Panel
from workbench.ui.panels.own_kernel import KernelPanel
from workbench.ui.panels.python_line import keywords_of
from workbench.ui.widgets.source_pane import KERNEL


def panel(
    operation: Any,
    variant: str | None = None,
    *,
    source: str | Mapping[str, str] | None = None,
    tab: str | None = None,
    view: View | None = None,
    beside: Mapping[str, Any] | None = None,
    large: bool = False,
    drafts: bool = True,
    device: str = "auto",
    timeout: float | None = None,
    **sizes: Any,
) -> Panel:
    """A live panel, opened at this variant and these sizes and parameters.

    It takes an operation, or a kernel of your own with the keywords of `wb.launch`: a %%kernel name, CUDA text, a
    file, a Run, or a launch of a whole program.
    """
    if ladder := ladder_of(operation, sizes):
        ladder, sizes = ladder.with_lists_as_choices()
        operation = ladder.operation()
    elif isinstance(operation, Run) and (request := timed_request(operation)):
        sizes, variant = {**request.values, **sizes}, variant or request.asked_for
        source = keywords_of(request, request.values).get("source") if source is None else source
        operation = _unedited(request.operation)
    found, sizes = operation_for(operation, sizes)
    if not isinstance(beside, Mapping | None):
        raise ValueError('beside must be a dict of a variant and sizes, such as {"variant": "naive"}.')
    other, keywords = operation_for(found, {**sizes, **(beside or {})})
    pinned = None if beside is None else _pinned(other, device, *_checked(other, **keywords))
    options = Options(timeout=timeout)
    opening = InitialState(
        *_checked(found, variant, source, **sizes), pinned, device, options, tab, view, large, drafts
    )
    return KernelPanel(ladder, found, opening) if ladder else Panel(found, opening)


def _checked(
    operation: Operation, /, variant: str | None = None, source: Any = None, **sizes: Any
) -> tuple[str, Values, dict[str, str]]:
    texts = dict(source) if isinstance(source, Mapping) else {} if source is None else {KERNEL: source}
    for each in texts.values():
        check_source(each)
    chosen = find_variant(operation, variant or operation.variants[0].name)
    if isinstance(operation, OwnKernel):
        if not isinstance(chosen, Variant):
            raise ValueError(f"{operation.name} has these versions: {', '.join(v.name for v in operation.variants)}.")
        sizes = {**traits_of(chosen).settings, **sizes}
    return chosen.name, checked_values(operation, sizes), texts


def _pinned(operation: Operation, device: str, variant: str, values: Values, texts: dict[str, str]) -> RunRequest:
    request, source = resolve(operation, variant, values, card_of(choose_device(device))), texts.pop(KERNEL, None)
    if texts and isinstance(operation, OwnKernel):
        raise ValueError("beside takes only a kernel's text as its source. Keep the rest as a version, and name that.")
    changed = edited(operation, request.variant, source or text_of(request.variant), texts)
    return replace(request, variant=changed, source=source)


def _unedited(operation: Operation) -> Operation:
    originals = [(isinstance(each, Variant) and traits_of(each).original) or each for each in operation.variants]
    return operation if originals == list(operation.variants) else replace(operation, variants=originals)
