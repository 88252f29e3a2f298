"""What `wb.panel` was asked for, once it is checked."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.core.operation import Values
from workbench.core.request import RunRequest
from workbench.runner.execution import Options
from workbench.ui.pages.tabs import View


@dataclass(frozen=True)
class InitialState:
    """How a panel opens."""

    variant: str
    values: Values
    texts: Mapping[str, str]
    """What stands in the editor in place of the drafts, by tab."""
    pinned: RunRequest | None
    device: str
    options: Options
    tab: str | None
    view: View | None
    large: bool
    drafts: bool
