"""What a layer asks of the kernel for one of its roles, and how that becomes a choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.model.job import Array, Device
from workbench.ops.choosing import find_variant, most_like, out_of_range, resolve
from workbench.ops.jobs import parameters_used
from workbench.ops.operation import Operation, Values, Variant
from workbench.ops.sizes import checked_values
from workbench.runner.launching import check_source
from workbench.runner.pool import card_of
from workbench.runner.watch import Watch
from workbench.studies.tuning.candidates import Sources, with_sources
from workbench.studies.tuning.search import Search
from workbench.studies.tuning.tuning import Tuning

Asked = str | Mapping[str, Any] | None
"""A variant's name, "auto" or "tune"; or a dict of that `variant`, parameters, and a `source` or `sources`."""


@dataclass(frozen=True)
class Setting:
    device: Device
    tunes: bool
    """Whether the tuner chooses for a layer that asks for nothing."""
    timeout: float | None
    watch: Watch


@dataclass(frozen=True)
class Choice:
    operation: Operation
    variant: Variant | None
    """None where the tuner found nothing that works."""
    values: Values
    why: str
    source: str | None = None
    tuning: Tuning | None = None


@dataclass(frozen=True)
class Wish:
    variant: str | None = None
    """None leaves it to the network."""
    parameters: Mapping[str, int] = field(default_factory=dict)
    source: str | None = None
    sources: Sources | None = None

    @classmethod
    def of(cls, operation: Operation, asked: Asked, other_roles: Sequence[str] = ()) -> "Wish":
        if not isinstance(asked, str | Mapping | None):
            raise ValueError(f"A kernel is asked for by a variant's name or a dict, not {asked!r}.")
        given: dict[str, Any] = dict(asked) if isinstance(asked, Mapping) else {"variant": asked}
        variant, source, sources = (given.pop(each, None) for each in ("variant", "source", "sources"))
        if unknown := [name for name in given if name not in operation.parameters]:
            takes = ", ".join(["variant", "source", "sources", *operation.parameters, *other_roles])
            raise ValueError(f"{operation.name} has no {unknown[0]!r} to choose. It takes {takes}.")
        checked_values(operation, given)
        if variant not in (None, "tune"):
            find_variant(operation, variant)
        if source is not None:
            check_source(source)
        if (source is not None and variant == "tune") or (sources is not None and variant != "tune"):
            raise ValueError('source= replaces a variant\'s text, and sources= adds candidates for variant="tune".')
        with_sources(operation, sources)
        return cls(variant, given, source, sources)

    def choose(self, operation: Operation, sizes: Values, arrays: Mapping[str, Array], setting: Setting) -> Choice:
        values = checked_values(operation, {**sizes, **self.parameters})
        if self.source is not None and self.variant in (None, "auto"):
            like = most_like(operation, self.source)
            return Choice(operation, like, values, f"your source is most like {like.name}", self.source)
        if (self.variant or ("tune" if setting.tunes else "auto")) == "tune":
            return self._tuned(operation, {**sizes, **self.parameters}, arrays, setting)
        variant, said = resolve(operation, self.variant or "auto", values, card_of(setting.device), arrays)
        why = said.replace(f" chose {variant.name}:", ":").rstrip(".") if said else "you asked for it"
        used = parameters_used(operation, variant, values, self.source) if self.parameters else []
        why += "".join(f"; it has no use for {name.upper()}" for name in self.parameters if name not in used)
        return Choice(operation, variant, values, why, self.source)

    def _tuned(self, operation: Operation, given: Values, arrays: Mapping[str, Array], setting: Setting) -> Choice:
        search = Search(operation, None, self.sources, given, setting.device, timeout=setting.timeout)
        tuning, rank = search.tuning, "fastest" if setting.device == "gpu" else "lowest estimate"
        for _ in search.run(setting.watch):
            setting.watch.announce(f"Tuning {operation.name}, {len(tuning._entries)} of {tuning._total}")
        working = [each.candidate for each in tuning._ranked if each.ending.us]
        if not (fit := [each for each in working if not out_of_range(each.variant, arrays)] or working):
            return Choice(operation, None, tuning._values, repr(tuning), tuning=tuning)
        why = f"tuner: {rank} of {len(fit)} that work"
        return Choice(fit[0].operation, fit[0].variant, fit[0].values, why, tuning=tuning)
