"""A variant with its launch or its headers edited."""

import contextlib
import functools
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.compiler.source.text import declared_kernels, included_files
from workbench.core.calling import call_by_name
from workbench.core.operation import Launch, Operation, Values, Variant, traits_of
from workbench.ops.editing.formulas import Dim
from workbench.ops.editing.launch_text import GEOMETRY, LAUNCH, BadLine, Section, sections_of, written
from workbench.ops.editing.tracing import axes_of, factor_of, formula_of, holds, probes, traced
from workbench.ops.jobs import described_launches, grid_of
from workbench.ops.sizes import with_derived
from workbench.ops.sources import folders_of, text_of
from workbench.ops.values import dim3
from workbench.system.folders import KERNELS, cache_folder, write_atomically

_USUAL = "usual"


def edited(operation: Operation, variant: Variant, source: str, texts: Mapping[str, str]) -> Variant:
    """The variant with these texts, by tab, for its launch and for the headers that `source` includes."""
    if not texts:
        return variant
    folders = folders_of(variant)
    before = {LAUNCH: launch_text(operation, variant)} | headers_of(source, folders, texts)
    original = replace(variant, _traits=replace(traits_of(variant), texts={tab: before[tab] for tab in texts}))
    traits = replace(traits_of(variant), folders=overlaid(source, folders, texts), texts=texts, original=original)
    if LAUNCH not in texts:
        return replace(variant, _traits=traits)

    def refuse(**known: int) -> str | None:
        if variant.refuse and (need := call_by_name(f"{variant.name}'s refuse", variant.refuse, known)):
            return need if isinstance(need, str) else "cannot serve these sizes"
        try:
            launch(**known)
        except BadLine as error:
            return f"cannot be launched. {error}"
        return None

    def launch(**known: int) -> list[Launch]:
        changes, usual = _changes(variant, before[LAUNCH], texts[LAUNCH]), described_launches(variant, known)
        return [_relaunched(each, changes.get(_name_of(each, variant), Section()), known) for each in usual]

    return replace(variant, launch=launch, refuse=refuse, _traits=traits)


@functools.lru_cache(64)
def launch_text(operation: Operation, variant: Variant) -> str:
    """A variant's launches as formulas. One that no formula gives at every size that is tried reads `usual`."""
    spellings = {name: name.upper() for name in operation.parameters}
    seen: dict[str, list[tuple[Values, Launch]]] = {}
    for values in probes(operation):
        with contextlib.suppress(ValueError):
            known = with_derived(operation, values)
            launched = described_launches(variant, known)
            with contextlib.suppress(ValueError):  # a function may insist on plain numbers
                launched = described_launches(variant, traced(known, spellings))
            for each in launched:
                seen.setdefault(_name_of(each, variant), []).append((known, each))
    launches = [{"kernel": name, **_formulas(cases)} for name, cases in seen.items()]
    names = ", ".join(spellings.get(name, name) for name in (*operation.sizes, *operation.derived, *spellings))
    comments = [f"Formulas of {names}.", "The grid may use block.x, and shared is in bytes."]
    if any(_USUAL in each.values() for each in launches):
        comments += [f"{_USUAL} is what the variant itself works out,", f"as in grid = 2 * {_USUAL}.x, {_USUAL}.y."]
    return written(launches, *comments)


def _formulas(cases: Sequence[tuple[Values, Launch]]) -> dict[str, str]:
    found = dict.fromkeys(GEOMETRY, _USUAL)
    for name in GEOMETRY:
        for formula in dict.fromkeys(_traced_formulas(launch)[name] for _, launch in cases):
            geometries = ((known, _geometry(launch)) for known, launch in cases)
            if all(holds(formula, {**known, "block": at["block"]}, _plain(at[name])) for known, at in geometries):
                found[name] = formula
                break
    return found


def _traced_formulas(launch: Launch) -> dict[str, str]:
    grid = list(map(formula_of, axes_of(launch.grid)))
    if launch.threads is not None:
        grid = [f"ceil({factor_of(n)} / block.{axis})" for n, axis in zip(axes_of(launch.threads), "xyz", strict=False)]
    block = ", ".join(map(formula_of, axes_of(launch.block)))
    return {"block": block, "grid": ", ".join(grid), "shared": formula_of(launch.shared)}


def _geometry(launch: Launch) -> dict[str, int]:
    block = dim3("block", launch.block)
    return {"block": Dim(block), "grid": Dim(grid_of(launch, block)), "shared": int(launch.shared)}


def _plain(value: int) -> object:
    return value.sizes if isinstance(value, Dim) else value


def _name_of(launch: Launch, variant: Variant) -> str:
    return (launch.kernel or next(iter(declared_kernels(text_of(variant))), "")).partition("<")[0]


def _changes(variant: Variant, before: str, after: str) -> dict[str, Section]:
    """The lines that were changed, by kernel. The others stay the variant's own work."""
    usual = {each.formula("kernel"): each for each in sections_of(before)}
    changes = {}
    for section in sections_of(after):
        name = section.formula("kernel") if len(usual) > 1 else next(iter(usual))
        if name not in usual:
            line = section.lines.get("kernel") or section.lines["block"]
            raise BadLine(LAUNCH, line.number, f"{variant.name} launches these kernels: {', '.join(usual)}.")
        for line in section.arguments.values():
            raise BadLine(LAUNCH, line.number, f"A launch has block, grid and shared, and no {line.name}.")
        changed = {key: line for key, line in section.lines.items() if line.formula != usual[name].formula(key)}
        if "block" in changed and "block" in section.formula("grid"):
            changed["grid"] = section.lines["grid"]
        changes[name] = Section(changed)
    return changes


def _relaunched(launch: Launch, changes: Section, known: Values) -> Launch:
    if "block" in changes.lines:
        launch = replace(launch, block=changes.dim("block", {**known, _USUAL: _geometry(launch)["block"]}).sizes)
    if "grid" in changes.lines:
        at = _geometry(launch)
        grid = changes.dim("grid", {**known, "block": at["block"], _USUAL: at["grid"]})
        launch = replace(launch, grid=grid.sizes, threads=None)
    if "shared" in changes.lines:
        at = _geometry(launch)
        names = {**known, "block": at["block"], "grid": at["grid"], _USUAL: at["shared"]}
        launch = replace(launch, shared=changes.shared(names))
    return launch


def headers_of(source: str, folders: Sequence[Path], texts: Mapping[str, str]) -> dict[str, str]:
    """The headers that a source includes, as they are on disk, by tab. `texts` are edits, which may include others."""
    return {_tab_of(path, folders): text for path, text in _included(source, folders, texts).items()}


def overlaid(source: str, folders: Sequence[Path], texts: Mapping[str, str]) -> tuple[Path, ...]:
    """Folders to search first, so that the compiler finds the edited headers.

    They hold a copy of every header that the source includes, since one header finds another beside itself.
    """
    on_disk = _included(source, folders, texts)
    contents = {path: texts.get(_tab_of(path, folders), text) for path, text in on_disk.items()}
    if contents == on_disk:
        return ()
    digest = hashlib.sha256(json.dumps([(str(path), text) for path, text in contents.items()]).encode()).hexdigest()
    root = cache_folder().resolve() / "headers" / digest[:16]
    try:
        for path, text in contents.items():
            if not (copy := root.joinpath(*path.parts[1:])).exists():
                write_atomically(copy, text.encode(errors="replace"))
    except OSError as error:
        raise ValueError(f"An edited header could not be written for the compiler: {error}") from None
    return tuple(copy for each in _searched(folders) if (copy := root.joinpath(*each.parts[1:])).is_dir())


def _included(source: str, folders: Sequence[Path], texts: Mapping[str, str]) -> dict[Path, str]:
    found, read = included_files(source, folders), set[Path]()
    while unread := [path for path in found if _tab_of(path, folders) in texts and path not in read]:
        for path in unread:
            read.add(path)
            found |= included_files(texts[_tab_of(path, folders)], [path.parent, *folders])
    return found


def _searched(folders: Sequence[Path]) -> Iterator[Path]:
    return (each.resolve() for each in (*folders, KERNELS))


def _tab_of(path: Path, folders: Sequence[Path]) -> str:
    """A header's name as the source would include it."""
    places = list(_searched(folders))
    name = next((path.relative_to(each).as_posix() for each in places if path.is_relative_to(each)), None)
    return name or path.name
