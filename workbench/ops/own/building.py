"""A description, its versions and their edits become an operation."""

import contextlib
import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.compiler.source.text import declared_kernels, only_code, with_headers
from workbench.core.calling import call_by_name
from workbench.core.job import Argument, Array, Pointer, Program
from workbench.core.operation import Launch, Operand, Parameter, Traits, Values, Variant, traits_of
from workbench.ops.editing.formulas import names_in, value_of, whole_value
from workbench.ops.editing.launch_text import LAUNCH, BadLine, Section, formula_in, sections_of
from workbench.ops.editing.variants import overlaid
from workbench.ops.own.arguments import ArrayLine, arguments_in, contents_of
from workbench.ops.own.checking import Checker
from workbench.ops.own.describing import Description, block_choices
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.macros import BLOCK_NAMES, macros_in, usual_choices
from workbench.ops.own.reading import (
    definitions_in,
    kernel_in,
    parameters_of,
    with_numbers,
)
from workbench.ops.own.versions import ORIGINAL, Version

_OF_THE_LAUNCH = {"block", "grid"}


@dataclass(frozen=True)
class _Array(Operand):
    def __post_init__(self) -> None:
        """A user's array may hold anything that `wb.launch` takes."""


@dataclass(frozen=True, eq=False)
class _Launcher:
    builder: "Builder"
    version: Version

    def __call__(self, /, **values: int) -> list[Launch]:
        return self.builder.launches(self.version, values)


class Builder:
    def __init__(
        self,
        description: Description,
        arguments: str,
        versions: Sequence[Version],
        drafts: Mapping[str, Version],
        offered: Mapping[str, Iterable[int]],
    ) -> None:
        """`drafts` are edits of some versions, by name. `offered` are values that parameters must be able to take."""
        self._description, self._call = description, description.call
        self._kept = {each.name: each for each in versions}
        self._versions = {each.name: drafts.get(each.name, each) for each in versions}
        self._arguments = arguments_in(arguments)
        for each in versions:
            lacking = {name: line for name, line in each.arguments.items() if not self._has(name)}
            arguments += "".join(f"\n{name} = {line}" for name, line in lacking.items())
            self._arguments = arguments_in(arguments) if lacking else self._arguments
        self._declared = {each.name: each for each in self._call.parameters}
        given = {**description.sizes, **self._arguments.sizes}
        sizes = {name: value for name, value in given.items() if name not in self._arguments.numbers}
        in_shapes = {name for each in self._arguments.arrays.values() for f in each.shape for name in names_in(f)}
        self.sizes = dict(sorted(sizes.items(), key=lambda each: each[0] not in in_shapes))
        self._usual: dict[str, int] = {}
        for each in reversed([*self._kept.values(), *self._versions.values()]):
            self._usual |= self.settings_of(each)
        self._parameters = {name: self._parameter(name, offered.get(name, ())) for name in self._ordered(self._usual)}

    def operation(self) -> OwnKernel:
        arrays, variants = self._arguments.arrays, [self._variant(each) for each in self._versions.values()]
        formulas = {each for array in arrays.values() for each in array.shape} - self.sizes.keys()
        self._derived = {each: line for line in arrays.values() for each in line.shape if each in formulas}
        first = self._kept[ORIGINAL]
        operands = {name: self._operand(name, each) for name, each in arrays.items()}
        written = [name for name in arrays if name in self._description.written or name not in self._declared]
        checker = Checker(self._description, self._as_called, self._names, self._baseline(variants))
        outputs = {name: each for name, each in operands.items() if name in written or each.fill is None}
        passed = {each.buffer for each in self._description.passed.values() if isinstance(each, Pointer)}
        renamed = {each.buffer for each in self._call.arguments or () if isinstance(each, Pointer)} - passed
        return OwnKernel(
            self._call.name,
            sizes=self.sizes,
            parameters=self._parameters,
            derived={each: functools.partial(self._length, first, each) for each in self._derived},
            may_be_zero=[name for name in self.sizes if not self._is_a_length(name)],
            inputs={name: each for name, each in operands.items() if each.fill},
            outputs=outputs,
            reference=functools.partial(self._reference, checker, variants[0], outputs),
            variants=variants,
            defines=self._call.program.defines,
            program=self._program,
            allows=lambda variant, values: self._allows(self._version_of(variant), values),
            rounds=self._rounds,
            checker=checker,
            buffers=tuple(each for each in self._call.buffers if each.name not in renamed),
            symbols=tuple(self._call.symbols),
        )

    def settings_of(self, version: Version) -> dict[str, int]:
        """The parameters that a version uses, each with the value that it has unless a control says otherwise."""
        words = set(re.findall(r"\w+", re.sub(r"#.*", "", version.texts[LAUNCH])))
        blocks = {name: value for name, value in BLOCK_NAMES.items() if name in words}
        macros, kept = self._macros(version), self._kept[version.name]
        redefined = {name for name, value in macros.items() if self._macros(kept).get(name) != value}
        found = blocks | {name: each[0] for name, each in self._arguments.choices.items() if name in words} | macros
        found |= {name: value for name, value in version.settings.items() if name in (found.keys() | words) - redefined}
        return {name: value for name, value in found.items() if name not in self.sizes}

    def bindings(self, source: str, kernel: str | None) -> dict[str, str]:
        """For each of a kernel's parameters, the argument that it gets: its namesake, or that in its place."""
        text = with_headers(source, self._call.program.include_folders)
        names = [each.name for each in parameters_of(text, kernel or self._call.kernel, {})]
        if not names and self._declared:
            return {name: name for name in self._declared}  # its text is past reading, and the compiler will say why
        is_alike = len(names) == len(self._declared)
        places = dict(zip(names, self._declared, strict=False))
        return {
            name: places[name] if is_alike and not self._has(name) and places[name] not in names else name
            for name in names
        }

    def launches(self, version: Version, values: Values) -> list[Launch]:
        """Raises BadLine where the version's launch, or the arguments, cannot be worked out."""
        return [self._launch(version, each, values) for each in sections_of(version.texts[LAUNCH])]

    def _has(self, name: str) -> bool:
        found = self._arguments
        given = (found.arrays, found.numbers, found.sizes, self._description.sizes, self._description.passed)
        return any(name in each for each in given)

    @staticmethod
    def _ordered(names: Collection[str]) -> list[str]:
        return sorted(names, key=lambda name: (name not in BLOCK_NAMES, name))

    def _is_a_length(self, name: str) -> bool:
        is_in_a_shape = any(name in each.shape for each in self._arguments.arrays.values())
        return self.sizes[name] > 0 and (is_in_a_shape or self.sizes[name] > 8)

    def _parameter(self, name: str, offered: Iterable[int]) -> Parameter:
        versions = [*self._kept.values(), *self._versions.values()]
        is_the_block = any(formula_in(each.texts[LAUNCH], "block") == name for each in versions)
        own = [settings[name] for each in versions if name in (settings := self.settings_of(each))]
        listed = self._arguments.choices.get(name) or usual_choices(name, self._usual[name], is_the_block)
        return Parameter(self._usual[name], sorted({*listed, *own, *offered}))

    def _macros(self, version: Version) -> dict[str, int]:
        kernels = " ".join(re.findall(r"^\s*kernel\s*=[^<\n]*(.*)", version.texts[LAUNCH], re.MULTILINE))
        found = macros_in(self._call, version.source, kernels)
        undefined = (
            set(re.findall(r"\w+", f"{only_code(version.source)} {kernels}")) - definitions_in(version.source).keys()
        )
        listed = {name: each[0] for name, each in self._arguments.choices.items() if name not in BLOCK_NAMES}
        kept = {name: value for name, value in version.settings.items() if name not in BLOCK_NAMES}
        return {name: value for name, value in (listed | kept).items() if name in undefined} | found

    def _version_of(self, variant: Variant) -> Version:
        """The version that a variant was made from. The variant may have been renamed since."""
        assert isinstance(variant.launch, _Launcher)
        return variant.launch.version

    def _variant(self, version: Version) -> Variant:
        kept, folders = self._kept[version.name], self._call.program.include_folders
        is_edited = version.texts != kept.texts or only_code(version.source).split() != only_code(kept.source).split()

        def refuse(**values: int) -> str | None:
            try:
                self.launches(version, values)
            except ValueError as error:
                return f"cannot be launched. {error}"
            return None if self._allows(version, values) else "is not allowed these values by the rule"

        traits = Traits(
            folders=overlaid(version.source, folders, version.texts),
            texts=version.texts,
            original=self._variant(kept) if is_edited else None,
            settings=self.settings_of(version),
            derived=lambda values: {each: self._length(version, each, **values) for each in self._derived},
        )
        return Variant(version.name, kept.source, _Launcher(self, version), refuse=refuse, _traits=traits)

    def _baseline(self, variants: Sequence[Variant]) -> Variant | None:
        if not (line := self._arguments.settings.get("check")) or line.formula == "none":
            return None
        if not (found := next((each for each in variants if each.name == line.formula), None)):
            raise BadLine(line.tab, line.number, f"check: takes none, or one of {', '.join(self._kept)}.")
        return traits_of(found).original or found

    def _program(self, variant: Variant, text: str, values: Values) -> Program:
        program, version = self._call.program, replace(self._version_of(variant), source=text)
        macros = {name: values.get(name, value) for name, value in self._macros(version).items()}
        in_templates = {
            name for each in re.findall(r"template\s*<([^<>]*)>", text) for name in re.findall(r"\w+", each)
        }
        is_in_text = {name for name, each in definitions_in(text).items() if each.digits}
        is_in_text -= set(re.findall(r"#\s*ifndef\s+(\w+)", text))
        defines = {name: str(value) for name, value in macros.items() if name not in is_in_text | in_templates}
        return replace(
            program,
            text=with_numbers(text, macros),
            defines={**program.defines, **defines},
            include_folders=(*traits_of(variant).folders, *program.include_folders),
        )

    def _known(self, values: Values) -> dict[str, Any]:
        """The sizes and parameters, and each number that has a formula."""
        known: dict[str, Any] = {name: values[name] for name in (*self.sizes, *self._parameters)}
        for name, line in self._arguments.numbers.items():
            with line.blamed():
                if not names_in(line.formula) & _OF_THE_LAUNCH:
                    known[name] = value_of(line.formula, known)
        return known

    def _at_launch(self, version: Version, section: Section, values: Values) -> dict[str, Any]:
        """What a launch's formulas may name, with its own block and grid."""
        known = self._known(values)
        aliases = self.bindings(version.source, self._kernel(version, section, values))
        known |= {name: known[each] for name, each in aliases.items() if each in known}
        known["block"] = section.dim("block", known)
        known["grid"] = section.dim("grid", known)
        return known

    def _kernel(self, version: Version, section: Section, values: Values) -> str | None:
        name = kernel_in(version.source, section.formula("kernel"), self._call.kernel)
        if name is None or "<" not in name:
            return name
        bare, _, arguments = name.partition("<")
        return f"{bare}<" + re.sub(r"\w+", lambda word: str(values.get(word[0], word[0])), arguments)

    def _launch(self, version: Version, section: Section, values: Values) -> Launch:
        known, kernel = self._at_launch(version, section, values), self._kernel(version, section, values)
        bindings = self.bindings(version.source, kernel)
        for name, stray in section.arguments.items():
            if name not in bindings:
                raise BadLine(LAUNCH, stray.number, f"{name} is not block, grid, shared or a parameter of the kernel.")
        arguments = []
        for name, source in bindings.items():
            if (line := section.arguments.get(name)) and line.formula not in self._arguments.arrays:
                with line.blamed():
                    arguments.append(value_of(line.formula, known))
            else:
                arguments.append(self._argument(line.formula if line else source, known))
        shared = section.shared(known)
        return Launch(
            kernel=kernel, block=known["block"].sizes, grid=known["grid"].sizes, shared=shared, args=arguments
        )

    def _argument(self, name: str, known: Mapping[str, Any]) -> Any:
        passed = self._description.passed.get(name)
        if name in self._arguments.arrays:
            return Pointer(name, passed.offset_bytes if isinstance(passed, Pointer) else 0)
        if line := self._arguments.numbers.get(name):
            with line.blamed():
                return value_of(line.formula, known)
        if name in known:
            return known[name]
        is_lost = (
            isinstance(passed, Pointer) and passed.buffer in self._description.arrays.keys() - self._arguments.arrays
        )
        if name not in self._description.passed or is_lost:
            raise ValueError(
                f"Nothing is given for the parameter {name}. In the tab arguments, add a line such as "
                f"{name} = empty(n) for an array, {name} = size(8) for a control, or {name} = 2 * n."
            )
        return passed

    def _names(self, variant: Variant, values: Values) -> dict[str, Any]:
        """What a rule or a reference may ask for."""
        return self._with_spellings(self._version_of(variant), values)

    def _with_spellings(self, version: Version, values: Values) -> dict[str, Any]:
        section = sections_of(version.texts[LAUNCH])[0]
        known = self._at_launch(version, section, values)
        known = {"block_size": int(known["block"]), **known, "shared": section.shared(known)}
        return {case(name): known[name] for case in (str.upper, str.lower, str) for name in known}

    def _as_called(self, values: Values) -> dict[str, Argument]:
        original = self._kept[ORIGINAL]
        known = self._at_launch(original, sections_of(original.texts[LAUNCH])[0], values)
        return {name: self._argument(name, known) for name in self._declared}

    def _allows(self, version: Version, values: Values) -> bool:
        sides = block_choices(formula_in(self._kept[ORIGINAL].texts[LAUNCH], "block"), self._call.blocks)
        if len(sides) > 1 and sides.keys() <= self.settings_of(version).keys():
            is_listed = tuple(values[name] for name in sides) in zip(*sides.values(), strict=True)
            if not is_listed and all(values[name] in each for name, each in sides.items()):
                return False
        rule, line = self._call.rule, self._arguments.settings.get("rule")
        if not (line or callable(rule)):
            return True
        try:
            known = self._with_spellings(version, values)
        except ValueError:
            return True  # it is refused for that, with the reason
        if callable(rule) and not call_by_name("rule", rule, known):
            return False
        if line:
            with line.blamed():
                return bool(value_of(line.formula, known))
        return True

    def _rounds(self, values: Values) -> int:
        found = [1]
        for each in self._description.loops:
            with contextlib.suppress(ValueError):
                found.append(whole_value("", each, self._known(values)))
        return max(found)

    def _length(self, version: Version, formula: str, /, **values: int) -> int:
        with self._derived[formula].line.blamed():
            if names_in(formula) & _OF_THE_LAUNCH:
                known = self._at_launch(version, sections_of(version.texts[LAUNCH])[0], values)
            else:
                known = self._known(values)
            return max(0, whole_value("A length", f"max(0, {formula})" if "-" in formula else formula, known))

    def _dtype(self, name: str, array: ArrayLine) -> np.dtype[Any]:
        if array.dtype is not None:
            return array.dtype
        if given := self._description.arrays.get(name):
            return given.dtype
        texts = (self._call.whole_text, *(each.source for each in self._versions.values()))
        declared = (
            each for text in texts for kernel in declared_kernels(text) for each in parameters_of(text, kernel, {})
        )
        types = (each.dtype for each in (*self._declared.values(), *declared) if each.name == name)
        return next((each for each in types if each is not None), np.dtype(np.float32))

    def _operand(self, name: str, array: ArrayLine) -> Operand:
        dtype, given = self._dtype(name, array), self._description.arrays.get(name)
        contents = given.contents if given else None
        if array.fill == "given" and contents is None:
            raise BadLine(array.line.tab, array.line.number, f"The call gave no contents for {name}. Write random.")
        parameter = self._declared.get(name)
        # The bytes of structs, or of 16-bit floats, cannot be drawn one by one.
        is_opaque = contents is not None and dtype.itemsize == 1 and parameter is not None and parameter.dtype is None

        def fill(rng: np.random.Generator, shape: tuple[int, ...], **values: int) -> Array:
            if is_opaque and contents is not None and array.fill == "given":
                return np.resize(contents, shape)
            usual = self._known({**self.sizes, **self._usual})
            return contents_of(array, dtype, contents, usual, self._known(values), shape, rng)

        return _Array(array.shape, dtype, fill=None if array.fill == "empty" else fill)

    def _reference(
        self, checker: Checker, variant: Variant, outputs: Mapping[str, Operand], /, **given: Any
    ) -> dict[str, Any]:
        """The user's reference as an operation's: it takes sizes and inputs by name, and gives each output."""
        if not checker.has_reference:
            raise ValueError(f"{self._call.name} has no reference.")
        lines = self._arguments.arrays
        arrays = {name: given[name].astype(self._dtype(name, lines[name])) for name in lines if name in given}
        result = checker.result(variant, given, arrays)
        if isinstance(result, Mapping):
            names = list(self._declared)
            results = {names[key] if isinstance(key, int) else key: each for key, each in result.items()}
        else:
            unwritten = [name for name in self._declared if name in outputs and name not in arrays]
            results = dict(zip(unwritten, result if isinstance(result, tuple) else (result,), strict=False))
        return {name: results.get(name, arrays.get(name)) for name in outputs if name in results or name in arrays}
