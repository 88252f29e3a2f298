"""The line of Python that opens a panel in a given state."""

from collections.abc import Mapping
from typing import Any

from workbench.core.operation import Values, traits_of
from workbench.core.request import RunRequest
from workbench.ops.sizes import checked_values
from workbench.ui.widgets.source_pane import KERNEL


def keywords_of(request: RunRequest, defaults: Values) -> dict[str, Any]:
    """A request's values and source, where they differ from the defaults."""
    changed: dict[str, Any] = {name: value for name, value in request.values.items() if value != defaults[name]}
    source = {} if request.source is None else {KERNEL: request.source}
    if traits_of(request.variant).original:
        return changed | {"source": source | dict(traits_of(request.variant).texts)}
    return changed | ({"source": request.source} if source else {})


def python_line(opening: str, request: RunRequest, options: Mapping[str, Any], press: str) -> str:
    """The call that reopens a panel. `opening` is its start; the source, being long, comes last."""
    keywords = keywords_of(request, checked_values(request.operation, {})) | {
        name: value for name, value in options.items() if value
    }
    # The reader's own drafts would stand in for every kernel whose text the line does not give.
    keywords |= {"drafts": False} if "source" not in keywords or press != "run" else {}
    ordered = sorted(keywords.items(), key=lambda pair: pair[0] in ("beside", "source"))
    return (
        f"{', '.join([opening, repr(request.asked_for), *(f'{name}={value!r}' for name, value in ordered)])}).{press}()"
    )
