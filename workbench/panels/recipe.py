"""What a panel runs, as one value, and the line of Python that opens a panel in a given state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workbench.ops.choosing import find_variant
from workbench.ops.operation import Operation, Values
from workbench.ops.sizes import checked_values
from workbench.runner.launching import check_source


@dataclass(frozen=True)
class Recipe:
    variant: str
    values: Values
    source: str | None
    """None for the variant's own text."""

    @classmethod
    def of(cls, operation: Operation, variant: str | None = None, source: str | None = None, **sizes: Any) -> "Recipe":
        if source is not None:
            check_source(source)
        name = find_variant(operation, variant or operation.variants[0].name).name
        return cls(name, checked_values(operation, sizes), source)

    def keywords(self, defaults: Values) -> dict[str, Any]:
        """Those that differ from the defaults."""
        changed: dict[str, Any] = {name: value for name, value in self.values.items() if value != defaults[name]}
        return changed | ({} if self.source is None else {"source": self.source})


def python_line(opening: str, operation: Operation, recipe: Recipe, options: Mapping[str, Any], press: str) -> str:
    """`opening` is the call up to its first argument. The source, being long, comes last."""
    keywords = recipe.keywords(checked_values(operation, {})) | {
        name: value for name, value in options.items() if value
    }
    # The reader's own drafts would stand in for every kernel whose text the line does not give.
    keywords |= {"drafts": False} if recipe.source is None or press != "run" else {}
    ordered = sorted(keywords.items(), key=lambda pair: pair[0] in ("beside", "source"))
    return f"{', '.join([opening, repr(recipe.variant), *(f'{name}={value!r}' for name, value in ordered)])}).{press}()"
