"""A user's kernel with its versions, from whatever they pass to a panel, a comparison or the tuner."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.compiler.source.text import self_contained
from workbench.core.operation import inputs_of, outputs_of
from workbench.core.result import Run, ladder_request
from workbench.ops.editing.launch_text import LAUNCH, formula_in, with_formula
from workbench.ops.own.arguments import MOST_CHOICES
from workbench.ops.own.building import Builder
from workbench.ops.own.call import KEYWORDS, Call, call_of, is_a_kernel
from workbench.ops.own.describing import Description, block_choices, described, launch_for
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.macros import BLOCK_NAMES, macros_in
from workbench.ops.own.reading import kernel_in
from workbench.ops.own.versions import Version, checked_name, kept_versions
from workbench.ops.sizes import checked_values, shape_of, with_derived

_MOST_OFFERED = 10_000


@dataclass(frozen=True, eq=False)
class OwnLadder:
    description: Description
    arguments: str
    versions: Sequence[Version]
    """The original first."""
    asked: Mapping[str, Any] = field(default_factory=dict)
    """The sizes and parameters that were given: a value each, or a list."""
    problems: Sequence[str] = ()
    """A sentence for each kept version that could not be read."""

    @property
    def name(self) -> str:
        return self.description.call.name

    def builder(self, drafts: Mapping[str, Version] | None = None) -> Builder:
        offered = {name: _listed(each) for name, each in self.asked.items()}
        return Builder(self.description, self.arguments, self.versions, drafts or {}, offered)

    def operation(self) -> OwnKernel:
        return self.builder().operation()

    def with_lists_as_choices(self) -> tuple["OwnLadder", dict[str, int]]:
        """For a panel: the ladder whose arguments offer each list that was given, and the single values."""
        text, parameters = self.arguments, self.operation().parameters
        for name, each in self.asked.items():
            if is_a_list(each) and name not in parameters:
                raise ValueError(f"{name} is a size, and a panel opens at one. Its Sweep goes through several.")
            text = with_formula(text, name, str(each[:MOST_CHOICES])) if is_a_list(each) and each else text
        single = {name: each for name, each in self.asked.items() if not is_a_list(each)}
        return replace(self, arguments=text, asked=single), single

    def inferred(self, name: str, source: str, wanted: str | None = None) -> Version:
        """A version with this text, and the launch that its indices ask for."""
        builder, call = self.builder(), self.description.call
        if not (kernel := kernel_in(source, wanted, call.kernel)):
            raise ValueError(f"{name or 'The text'} must have one kernel, or one called {call.kernel}.")
        operation = builder.operation()
        values = with_derived(operation, checked_values(operation, {}))
        known: dict[str, Any] = {each: values[each] for each in operation.sizes}
        known |= {key: shape_of(each, values) for key, each in (inputs_of(operation) | outputs_of(operation)).items()}
        for parameter, argument in builder.bindings(source, kernel).items():
            known |= {parameter: known.pop(argument)} if argument in known else {}
        launch, settings = launch_for(self.description, source, kernel, known)
        return Version(name, source, {LAUNCH: launch}, settings)

    def with_sources(self, sources: Mapping[str, Any] | None) -> "OwnLadder":
        """With further versions, which are not stored. One that has a version's name replaces only its text."""
        if not isinstance(sources, Mapping | None) or not all(map(is_a_kernel, (sources or {}).values())):
            raise ValueError('sources must be a dict of CUDA text, files or %%kernel names, such as {"tiled": text}.')
        versions = {each.name: each for each in self.versions}
        folders = self.description.call.program.include_folders
        for name, source in (sources or {}).items():
            call = call_of(source, {"include_dirs": folders}, self.description.call.kernel)
            text, own = call.program.text, call.program.include_folders
            text = text if set(own) == set(folders) else self_contained(text, own)  # a file's headers lie beside it
            if name in versions:
                versions[name] = replace(versions[name], source=text)
            else:
                version = self.inferred(checked_name(name), text, call.kernel)
                versions[version.name] = replace(version, settings={**version.settings, **call.macros})
        return replace(self, versions=list(versions.values()))


def ladder_of(what: Any, keywords: Mapping[str, Any], sources: Mapping[str, Any] | None = None) -> OwnLadder | None:
    """None where `what` is an operation, or a run of one. `keywords` are a launch's, and sizes and macros by name."""
    request = ladder_request(what) if isinstance(what, Run) else None
    if isinstance(ladder := getattr(what, "ladder", None), OwnLadder):
        if fixed := [each for each in KEYWORDS if each in keywords and each not in ladder.builder().sizes]:
            raise ValueError(f"A panel has its own {fixed[0]}. Give only sizes and macros with it.")
        return _asking(ladder.with_sources(sources), keywords)
    if not is_a_kernel(what) or (request and not isinstance(request.operation, OwnKernel)):
        return None
    launching = {name: each for name, each in keywords.items() if name in KEYWORDS}
    asked = {name: _listed(v) if is_a_list(v) else v for name, v in keywords.items() if name not in KEYWORDS}
    call = call_of(what, launching)
    # A macro that is given by its name alone need not be defined anywhere else.
    words = set(re.findall(r"\w+", f"{call.whole_text} {call.kernel}")) - {each.name for each in call.parameters}
    spelled = {name: name if name in words and not name.islower() else name.upper() for name in asked}
    if macros := {
        spelled[name]: each for name, each in asked.items() if spelled[name] in words and _is_new(name, call)
    }:
        call = call_of(what, launching | {"defines": {**(launching.get("defines") or {}), **macros}})
    description = described(call)
    kept, problems = kept_versions(call.name)
    ladder = OwnLadder(description, description.arguments, [description.original, *kept], problems=problems)
    sides = block_choices(formula_in(description.original.texts[LAUNCH], "block"), call.blocks)
    if call.blocks and not sides:
        raise ValueError("The kernel's macros fix its block. Give lists for those, in place of one for block.")
    builder = ladder.builder()
    builder.launches(description.original, checked_values(builder.operation(), {}))  # a wrong formula is a wrong call
    listed = {name: list(dict.fromkeys(each)) for name, each in {**sides, **call.choices}.items()}
    return _asking(ladder.with_sources(sources), listed | asked)


def _is_new(name: str, call: Call) -> bool:
    known = {*macros_in(call, call.program.text, call.kernel), *(each.name for each in call.parameters)}
    return not any(each.lower() == name.lower() for each in known) and name not in BLOCK_NAMES


def _asking(ladder: OwnLadder, asked: Mapping[str, Any]) -> OwnLadder:
    """The ladder with these sizes and parameters, whatever their letter case."""
    operation = ladder.operation()
    names = [*operation.sizes, *operation.parameters]
    alike = {each.lower(): each for each in reversed(names)}
    spelled = {name if name in names else alike.get(name.lower(), name): each for name, each in asked.items()}
    if unknown := [name for name in spelled if name not in names]:
        raise ValueError(f"{ladder.name} has no {unknown[0]!r}. It takes {', '.join([*names, *KEYWORDS])}.")
    lists = {name: _listed(each) for name, each in spelled.items() if is_a_list(each)}
    return replace(ladder, asked={**ladder.asked, **spelled, **lists})


def is_a_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _listed(value: Any) -> list[int]:
    values = [each for each, _ in zip(value, range(_MOST_OFFERED + 1), strict=False)] if is_a_list(value) else [value]
    if wrong := [each for each in values if isinstance(each, bool) or not isinstance(each, int | np.integer)]:
        raise ValueError(f"Sizes and macros take whole numbers, not {wrong[0]!r}.")
    return list(map(int, values))
