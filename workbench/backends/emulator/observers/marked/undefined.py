"""Follows the bits of a variable that was given no value, and reports them where they come to matter.

Copying them is harmless, and so is computing with them for a result that is then dropped. They matter in a store to
global memory, an atomic, an address, or a branch that decides on one of those.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.findings import Findings
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.execution.rendezvous import SyncPoint
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.observers.marked.control import ControlDependence, is_barrier
from workbench.backends.emulator.observers.marked.probes import kind_of, marks_in, numbers_of
from workbench.backends.emulator.observers.marked.shadows import (
    ALL_BITS,
    Shadow,
    ShadowBytes,
    is_copy,
    merged,
    results_of,
)
from workbench.backends.emulator.ptx.syntax import Address, Name
from workbench.backends.emulator.ptx.values import spread
from workbench.compiler.source.marked_source import MarkedSource
from workbench.core.job import Array

_VARIABLE_BITS = 24
_VARIABLE_MASK = (1 << _VARIABLE_BITS) - 1


class _Variable(NamedTuple):
    mark: int
    struct_bytes: int
    """Zero unless it is a struct, or an array of them."""


@dataclass(frozen=True)
class _Branch:
    join: Block | None
    results: set[str]
    """The registers that its paths set for what follows them."""
    has_effects: bool


class UndefinedValues(Observer):
    """A shadow's origin is the line that first computed with it, or zero, and below that its variable's number."""

    def __init__(self, routines: Sequence[Routine], source: MarkedSource, findings: Findings) -> None:
        self._source, self._findings = source, findings
        self._variables = sorted({_Variable(*numbers_of(op)) for _, _, op in marks_in(routines, "unset")})
        self._are_structs = np.array([each.struct_bytes > 0 for each in self._variables])
        self._branches: dict[Block, _Branch] = {}
        reached = self._reached(routines) if self._variables else set()
        joins = [(each.join, 0, self._at_join(block)) for block, each in self._branches.items() if each.join]
        steps = [(b, at, self._at(b, at)) for each in routines for b in each.blocks for at in _places(b, reached)]
        self.breakpoints = [*steps, *joins]  # of two at one place, the later runs first

    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        self._registers: dict[tuple[tuple[int, ...], str], Shadow] = {}
        self._memory: dict[Region, ShadowBytes] = {}
        self._misled: dict[Block, Array] = {}
        """For each branch, the origins of the lanes that it has sent on by an undefined condition, or -1."""
        self._storing: Site | None = None
        """The store whose undefined bits have just been put in memory."""

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        if access.site.verb != "reads" and access.region in self._memory and access.site is not self._storing:
            self._memory[access.region].clear(access)
        self._storing = None

    def _reached(self, routines: Sequence[Routine]) -> set[Decoding]:
        """The instructions that may read or overwrite an undefined value."""
        places = {op: (each, block) for each in routines for block in each.blocks for op in block.decoded}
        controls = {each: ControlDependence(each) for each in routines}
        readers: defaultdict[str, list[Decoding]] = defaultdict(list)
        for op in places:
            for name in op.reads:
                readers[name].append(op)
        reached, names, pending = set[Decoding](), set[str](), [op for op in places if kind_of(op) == "unset"]
        spaces: set[str | None] = {"global"}
        while pending:
            if (op := pending.pop()) in reached:
                continue
            reached.add(op)
            (routine, block), written = places[op], op.writes
            if op is block.decoded[-1] and len(block.successors) > 1:
                self._branches[block] = _branch(block, controls[routine])
                written = self._branches[block].results
            elif op.store and op.store.space not in spaces:
                spaces.add(space := op.store.space)
                pending += (e for e in places if e.site and (e.site.space in (None, space) or _is_private(e, space)))
            names |= written
            pending += (each for name in written for each in readers[name])
        return reached | {op for op in places if op.writes & names}

    def _at(self, block: Block, position: int) -> Step:
        op = block.decoded[position]
        bases = {each.base for each in op.instruction.operands if isinstance(each, Address) and each.base}

        def follow(group: Group) -> None:
            shadows = {name: shadow for name in op.reads if (shadow := self._read(group, name))}
            results: dict[str, Shadow] = {}
            if kind_of(op) == "unset":
                origin = self._variables.index(_Variable(*numbers_of(op)))
                results = dict.fromkeys(op.writes, Shadow(np.full(1, ALL_BITS), np.full(1, origin)))
            elif (touches := op.touches_memory or op.site or op.store) and (found := bases & shadows.keys()):
                self._report(group.lanes, shadows[min(found)], op, "the index of this access comes of it")
            elif op.site:
                results = self._loaded(group, op)
            elif op.name == "shfl" and isinstance(block.control, SyncPoint):
                results = self._shuffled(group, op, block.control)
            elif not shadows:
                pass
            elif op.store:
                self._stored(group, op, shadows)
            elif block in self._branches and position == len(block.steps):
                self._branched(group, block, merged(shadows.values()))
            elif not touches and position < len(block.steps):
                is_struct = self._are_structs[merged(shadows.values()).origins & _VARIABLE_MASK]
                results = results_of(op, block.steps[position][0], group, shadows, is_struct)
                results = results if is_copy(op) else {name: _used(each, op) for name, each in results.items()}
            for name in op.writes:
                self._write(group, name, results.get(name))

        return follow

    def _at_join(self, block: Block) -> Step:
        def meet(group: Group) -> None:
            if block in self._misled and (origins := self._misled[block][group.lanes]).max() >= 0:
                self._misled[block][group.lanes] = -1
                misled = Shadow(np.where(origins >= 0, ALL_BITS, np.uint64(0)), origins)
                for name in self._branches[block].results:
                    self._write(group, name, merged(filter(None, (self._read(group, name), misled))))

        return meet

    def _read(self, group: Group, name: str) -> Shadow | None:
        whole = self._registers.get((group.frame.path, name))
        if whole is None or not (bits := whole.bits[group.lanes]).any():
            return None
        return Shadow(bits, whole.origins[group.lanes])

    def _write(self, group: Group, name: str, shadow: Shadow | None) -> None:
        key, width = (group.frame.path, name), self._batch.width
        if shadow is not None:
            if key not in self._registers:
                self._registers[key] = Shadow(np.zeros(width, np.uint64), np.zeros(width, np.int64))
            whole = self._registers[key]
            whole.bits[group.lanes], whole.origins[group.lanes] = shadow.bits, np.maximum(shadow.origins, 0)
        elif len(group.lanes) == self._batch.living:
            self._registers.pop(key, None)
        elif key in self._registers:
            self._registers[key].bits[group.lanes] = 0

    def _loaded(self, group: Group, op: Decoding) -> dict[str, Shadow]:
        assert op.site
        names, results = [each.text for each in op.elements(0) if isinstance(each, Name)], {}
        for access in addressing.resolve(group, op.site) if self._memory else ():
            if access.region in self._memory and access.selection is None:
                results = dict(zip(names, self._memory[access.region].load(access, len(names)), strict=True))
        return results

    def _shuffled(self, group: Group, op: Decoding, shuffle: SyncPoint) -> dict[str, Shadow]:
        value = op.instruction.operands[1]
        if not isinstance(value, Name) or not (whole := self._registers.get((group.frame.path, value.text))):
            return {}
        mask, _, *others = (read(group) for read in shuffle.operands)
        lanes = (group.lanes + 1).astype(np.uint32)
        sources = shuffle.execute(self._batch, group.frame, group.lanes, [mask, lanes, *others])[0].astype(np.int64)
        bits = np.where(sources > 0, whole.bits[sources - 1], np.uint64(0))
        return {shuffle.results[0]: Shadow(bits, whole.origins[sources - 1])}

    def _stored(self, group: Group, op: Decoding, shadows: dict[str, Shadow]) -> None:
        assert op.store
        for access in addressing.resolve(group, op.store) if op.name != "wmma" else ():
            if access.selection is not None:
                continue
            if op.name == "st" and access.region.space != "global":
                elements = [shadows.get(each.text) if isinstance(each, Name) else None for each in op.operands[1:]]
                if access.region not in self._memory:
                    self._memory[access.region] = ShadowBytes(access.region)
                self._memory[access.region].store(access, elements)
                self._storing = op.store
                continue
            shadow = merged(shadows.values())
            shadow = Shadow(shadow.bits & ALL_BITS >> np.uint64(64 - min(64, 8 * op.store.width)), shadow.origins)
            if shadow.bits.any() and self._is_more_than_padding(op, shadow, shadows):
                place = self._batch.machine.naming.element(
                    access.region, access.offset_of(int(np.argmax(shadow.bits > 0)))
                )
                self._report(group.lanes, shadow, op, f"the result reaches {place}")
        if op.name == "wmma":
            self._report(group.lanes, merged(shadows.values()), op, "the result is stored")

    def _is_more_than_padding(self, op: Decoding, shadow: Shadow, shadows: dict[str, Shadow]) -> bool:
        """A struct may be stored whole with only some of its members set."""
        assert op.store
        origin = int(shadow.origins[np.argmax(shadow.bits > 0)])
        variable = self._variables[origin & _VARIABLE_MASK]
        if origin >> _VARIABLE_BITS or not variable.struct_bytes:
            return True
        name, elements = self._source.marks[variable.mark].name, op.operands[1:]
        line, element = self._source.line_text(op.line), rf"\b{name}\s*+(?:\[[^\]]*+\]\s*+)*+"
        if re.search(rf"{element}\.", line) and not re.search(rf"=\s*+{element};", line):
            return True  # the line stores a member, and not the whole
        are_unset = (isinstance(each, Name) and each.text in shadows for each in elements)
        whole = ALL_BITS >> np.uint64(64 - min(64, 8 * op.store.width // len(elements)))
        return op.store.width == variable.struct_bytes and all(are_unset) and bool((shadow.bits & whole == whole).any())

    def _branched(self, group: Group, block: Block, condition: Shadow) -> None:
        op = block.decoded[-1]
        if self._branches[block].has_effects:
            self._report(group.lanes, condition, op, "that decides what it stores")
            return
        misled, chosen = self._misled.setdefault(block, np.full(self._batch.width, -1)), condition.bits > 0
        misled[group.lanes[chosen]] = _used(condition, op).origins[chosen]

    def _report(self, lanes: Array, shadow: Shadow, op: Decoding, consequence: str) -> None:
        chosen = spread(shadow.bits, len(lanes)) > 0
        origin, lanes = int(spread(shadow.origins, len(lanes))[np.argmax(chosen)]), lanes[chosen]
        mark, line = (
            self._source.marks[self._variables[origin & _VARIABLE_MASK].mark],
            origin >> _VARIABLE_BITS or op.line,
        )
        message = (
            f"{self._batch.who(lanes[0]).capitalize()} uses {mark.name}, which was never given a value on the path "
            f"that led here, and {consequence}{f' on line {op.line}' * (op.line != line)}. Local variables do not "
            f"start at zero: give {mark.name} a first value where it is declared, on {mark.place}."
        ) + " A fragment gets one from fill_fragment or load_matrix_sync." * (op.name == "wmma")
        finding = self._batch.finding("uninitialized", message, line, lanes[0], count=len(lanes))
        self._findings.add_marked(finding, place=mark)


def _places(block: Block, chosen: set[Decoding]) -> Iterator[int]:
    return (position for position, op in enumerate(block.decoded) if op in chosen)


def _is_private(load: Decoding, stored_in: str | None) -> bool:
    return stored_in is None and load.site is not None and load.site.space in ("shared", "local")


def _branch(block: Block, control: ControlDependence) -> _Branch:
    join, ops = control.joins[block], [op for each in control.between(block) for op in each.decoded]
    has_effects = any(is_barrier(op) or (op.store and op.store.space != "local") for op in ops)
    return _Branch(join, {name for op in ops for name in op.writes if join and name in join.live_in}, has_effects)


def _used(shadow: Shadow, op: Decoding) -> Shadow:
    """The shadow with the instruction's line, for lanes that have none yet."""
    line = (op.line or 0) << _VARIABLE_BITS
    return Shadow(shadow.bits, np.where(shadow.origins > _VARIABLE_MASK, shadow.origins, shadow.origins | line))
