"""Follows inputs through registers, memory, branches and exchanges between lanes, and builds their graph.

A register's nodes come as [piece, lane]. It has several pieces where it packs several elements, as a half2 does.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from workbench.backends.emulator.debugging.control import ControlFlow, control_flow
from workbench.backends.emulator.debugging.graph import Graph
from workbench.backends.emulator.debugging.replaying import in_order
from workbench.backends.emulator.debugging.tracked_memory import TrackedMemory
from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.execution.rendezvous import SyncPoint
from workbench.backends.emulator.instructions.call import Call, Return, words_of
from workbench.backends.emulator.instructions.matrix import Fragment, fragments_of_product
from workbench.backends.emulator.instructions.warpgroup import SharedOperand, leaders_of, product_of
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.ptx.syntax import Address, Name, Operand, type_bytes
from workbench.backends.emulator.ptx.values import dtype_of, reinterpret, spread
from workbench.core.card import WARP
from workbench.core.job import Array

Path = tuple[int, ...]
"""Of a frame. It names the frame's registers, also before the call that makes it."""


class Maker:
    """An instruction, as the follower needs it."""

    def __init__(self, number: int, launch: int, flow: ControlFlow, block: Block, op: Decoding) -> None:
        self.number, self.launch, self.block, self.op = number, launch, block, op
        self.operands = [list(_names(each)) for each in op.instruction.operands]
        self.guards = [f"#branch {each.rank}" for each in flow.guards[block]]
        """Registers of our own, which hold what a branch's condition came from."""
        self.bases = [each.base for each in op.instruction.operands if isinstance(each, Address) and each.base]
        self.sources = [*op.reads, *self.guards]
        self.names = {*self.sources, *op.writes}
        self.memory = ""
        """The name of what it touched."""


def _names(operand: Operand) -> Iterator[str]:
    """Its registers. An immediate has the empty name."""
    for each in operand if isinstance(operand, tuple) else (operand,):
        yield each.text if isinstance(each, Name) else ""


class Follower(Observer):
    def __init__(self, readers_of: Callable[[Batch], Array]) -> None:
        self.graph = Graph()
        self.memory, self.makers, self.is_steered = TrackedMemory(self.graph), list[Maker](), False
        self._readers_of, self.is_oblivious = readers_of, True

    def start_launch(self, launch: int, routines: Iterable[Routine]) -> None:
        self.breakpoints = in_order(each for routine in routines for each in self._hooks(launch, routine))

    def _hooks(self, launch: int, routine: Routine) -> Iterator[tuple[Block, int, Step]]:
        flow = control_flow(routine)
        yield routine.entry, 0, self._enter
        for branch in {each for guards in flow.guards.values() for each in guards}:
            if end := flow.rejoins[branch]:
                yield end, 0, functools.partial(self._rejoin, f"#branch {branch.rank}")
        for block in routine.blocks:
            for position, op in enumerate(block.decoded):
                self.makers.append(maker := Maker(len(self.makers), launch, flow, block, op))
                follow = self._rule(maker) if position < len(block.steps) else self._control_rule(maker, flow)
                if op.name == "cp":  # a bulk copy makes its nodes as it runs
                    yield block, position, functools.partial(self._charge_to, maker)
                yield block, min(position + 1, len(block.steps)), functools.partial(self._do, follow, maker)

    def _charge_to(self, maker: Maker, _group: Group) -> None:
        self.graph.maker = maker.number

    def start_batch(self, batch: Batch) -> None:
        self._width, self._stride = batch.width, batch.stride
        self._frames = defaultdict[Path, dict[str, Array]](dict)
        self._accesses, self._destinations, self._found = list[Access](), list[Access](), list[Array]()
        self._offered, self._waits_at = np.zeros((2, batch.width), np.int32), np.zeros(batch.width, np.int32)
        self._exchanges: dict[tuple[Path, Maker], int] = {}
        self.memory.start_batch(self._readers_of(batch))

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        self._accesses.append(access)

    def updated(self, access: Access, found: Array) -> None:
        self._found.append(found)

    def copy_started(self, access: Access) -> None:
        self._destinations.append(access)

    def bulk_copy_started(self, access: Access, origins: Array) -> None:
        """Like any asynchronous copy, it counts from its start."""
        reads = [each for each in self._accesses if each.site.verb == "reads"]
        nodes, granule = self.memory.read_by_engine(reads, 8) if reads else (np.zeros((1, 1), np.int32), 1)
        nodes = np.broadcast_to(nodes[:, origins] * (origins >= 0), (access.site.width // granule, len(origins)))
        self.memory.put(access, nodes, granule)

    def shuffled(self, lanes: Array, sources: Array) -> None:
        self._deliver(lanes, self._offered[:, sources])

    def pooled(self, lanes: Array, masks: Array | None) -> None:
        self.graph.maker = list(self._exchanges)[self._waits_at[lanes[0]]][1].number
        teams = lanes // self._stride if masks is None else lanes // WARP << 32 | masks
        _, teams = np.unique(teams, return_inverse=True)
        offers = np.zeros((2048, teams.max() + 1), np.int32)[: 2048 if masks is None else 2 * WARP]
        offers[lanes % (self._stride if masks is None else WARP) * 2 + [[0], [1]], teams] = self._offered[:, lanes]
        self._deliver(lanes, self.graph.folded(offers)[:, teams])

    def _do(self, follow: Callable[[Maker, Group], None], maker: Maker, group: Group) -> None:
        self._registers, self._lanes = self._frames[group.frame.path], group.lanes
        if self._accesses or self._destinations or not self._registers.keys().isdisjoint(maker.names):
            self.graph.maker = maker.number
            if touched := self._accesses:
                maker.memory = touched[0].region.name
            follow(maker, group)
            self._accesses, self._destinations, self._found = [], [], []
        elif maker.op is maker.block.decoded[-1] and isinstance(maker.block.control, SyncPoint | Call | Return):
            follow(maker, group)  # what it brings is nothing, which others must be told

    def _get(self, name: str, pieces: int | None = None) -> Array:
        held = self._registers.get(name)
        nodes = np.zeros((1, len(self._lanes)), np.int32) if held is None else held.take(self._lanes, axis=1)
        return nodes if pieces is None else self._in_pieces(nodes, pieces)

    def _in_pieces(self, nodes: Array, pieces: int) -> Array:
        if len(nodes) > pieces:
            return self.graph.folded(nodes.reshape(pieces, len(nodes) // pieces, -1).swapaxes(0, 1)).squeeze(0)
        return nodes if len(nodes) == pieces else nodes.repeat(pieces // len(nodes), axis=0)

    def _present(self, names: Iterable[str], pieces: int = 1) -> list[Array]:
        return [self._get(name, pieces) for name in names if name in self._registers]

    def _with(self, nodes: Array, names: Iterable[str]) -> Array:
        return self.graph.join([nodes, *self._present(names)])

    def _set(self, name: str, nodes: Array, registers: dict[str, Array] | None = None) -> None:
        registers = self._registers if registers is None else registers
        held = registers.get(name)
        if held is None and not nodes.any():
            return
        if held is None or len(held) < len(nodes):
            held = np.zeros((1, self._width), np.int32) if held is None else held
            held = registers[name] = held.repeat(len(nodes) // len(held), axis=0)
        held[:, self._lanes] = self._in_pieces(nodes, len(held))

    def _rule(self, maker: Maker) -> Callable[[Maker, Group], None]:
        op, spelling = maker.op, maker.op.instruction.spelling
        if op.name == "mma" or spelling.startswith("wmma.mma"):
            return self._multiply
        if spelling.startswith("wgmma.mma_async"):
            return self._multiply_by_warpgroup
        if op.name == "stmatrix":
            return self._store_matrices
        if op.site or spelling.startswith("wmma.load"):
            return self._load
        if op.store and op.name in ("st", "wmma", "atom", "red"):
            return self._update if op.store.verb == "updates" else self._store
        rules = {
            "mov": self._move,
            "shf": self._shift,
            "selp": self._select,
            "cp": self._copy,
            "ldmatrix": self._load_matrices,
        }
        return rules.get(op.name, self._compute)

    def _compute(self, maker: Maker, group: Group) -> None:
        spelling = maker.op.instruction.spelling
        pieces = 2 if "16x2" in spelling and maker.op.name != "cvt" else 1
        values = self._present(maker.sources, pieces)
        if maker.op.name in ("mul", "fma") and spelling.endswith((".f32", ".f64")):
            others = [*(each[0] for each in maker.operands[3:]), *maker.guards]
            values = [*self._factors(maker, group), *self._present(others)]
        if reads := [each for each in self._accesses if each.site.verb == "reads"]:
            values += list(self.memory.loaded(self._lanes, reads, 8)[0][:, None])
        nodes = self.graph.join(values or [self._get("")])
        if "16x2" in spelling and maker.op.name == "cvt" and len(maker.operands) == 3:
            nodes = self._with(np.vstack([self._get(each[0], 1) for each in maker.operands[:0:-1]]), maker.guards)
        for name in maker.op.writes:
            self._set(name, nodes)

    def _factors(self, maker: Maker, group: Group) -> list[Array]:
        """A product's. A number that is multiplied by a zero of the kernel's own, such as padding, goes no further."""
        names = [each[0] for each in maker.operands[1:3]]
        nodes = [self._get(name, 1) for name in names]
        if all(names) and maker.op.writes.isdisjoint(names) and ((nodes[0] == 0) != (nodes[1] == 0)).any():
            left, right = (reinterpret(group[name], dtype_of(maker.op.instruction.spelling[-3:])) for name in names)
            is_dropped = ((nodes[0] == 0) & (left == 0) | (nodes[1] == 0) & (right == 0)) & (left * right == 0)
            nodes = [each * ~is_dropped for each in nodes]
        return nodes

    def _select(self, maker: Maker, group: Group) -> None:
        """Where no input decides the choice, what was not chosen goes no further."""
        (target,), (first,), (second,), (condition,) = maker.operands
        if not condition:
            return self._compute(maker, group)
        takes_first, is_open = group[condition].astype(bool), self._get(condition, 1) != 0
        sides = [self._get(first, 1) * (is_open | takes_first), self._get(second, 1) * (is_open | ~takes_first)]
        return self._set(target, self._with(self.graph.join(sides), [condition, *maker.guards]))

    def _shift(self, maker: Maker, group: Group) -> None:
        """A funnel shift by whole bytes only moves them, which is how elements are taken from between two words."""
        (target,), (low,), (high,), (amount,) = maker.operands
        bits, spelling = maker.op.source(3, "u32")(group).astype(np.int64), maker.op.instruction.spelling
        bits = bits % 32 if ".wrap" in spelling else np.minimum(bits, 32)
        if amount == target or (bits % 8).any():
            return self._compute(maker, group)
        first = bits // 8 if ".r." in spelling else 4 - bits // 8
        both, chosen = np.vstack([self._get(low, 4), self._get(high, 4)]), first + np.arange(4)[:, None]
        nodes = np.take_along_axis(both, np.broadcast_to(chosen, (4, both.shape[1])), axis=0)
        return self._set(target, self._with(nodes, [amount, *maker.guards]))

    def _move(self, maker: Maker, group: Group) -> None:
        targets, sources = maker.operands
        nodes = self._gathered(sources)
        nodes = self._with(nodes, maker.guards) if self._present(maker.guards) else nodes
        nodes = self._in_pieces(nodes, max(len(nodes), len(targets)))
        for name, share in zip(targets, np.split(nodes, len(targets)), strict=True):
            self._set(name, share)

    def _gathered(self, names: Sequence[str], most: int = 8) -> Array:
        """The registers' pieces one after another, as many for each."""
        pieces = min(most, max(len(self._registers.get(name, "-")) for name in names))
        return np.vstack([self._get(name, pieces) for name in names])

    @staticmethod
    def _sizes(maker: Maker, names: Sequence[str]) -> tuple[int, bool]:
        """The bytes that each of a load's or a store's registers moves, and whether they fill it."""
        declared = maker.op.function.register_type(names[0])
        own, site = type_bytes(declared) if declared else 4, maker.op.site or maker.op.store
        size = own if maker.op.name == "wmma" or not site else site.width // len(names)
        return size, size == own

    def _load(self, maker: Maker, group: Group) -> None:
        size, fills = self._sizes(maker, targets := maker.operands[0])
        nodes, granule = self.memory.loaded(self._lanes, self._accesses, size)
        self.is_oblivious &= not any(each.any() for each in self._present([*maker.bases, *maker.guards]))
        if self._present([*maker.bases, *maker.guards]) or self._accesses[0].region not in self.memory.inputs:
            nodes = self._with(nodes, [*maker.bases, *maker.guards])
        shares = nodes.reshape(-1, size // granule, len(self._lanes))
        for position, name in enumerate(targets):
            share = shares[position % len(shares)]
            self._set(name, share if fills else self.graph.folded(share))

    def _store(self, maker: Maker, group: Group) -> None:
        size, fills = self._sizes(maker, sources := maker.operands[1])
        granule = min(size, self._accesses[0].site.width)
        nodes = self._gathered(sources, size if fills else 1)
        nodes = self._in_pieces(nodes, max(len(nodes), len(sources) * size // granule))
        self.memory.store(self._lanes, self._accesses, self._steered(maker, nodes), len(sources) * size // len(nodes))

    def _steered(self, maker: Maker, nodes: Array) -> Array:
        steering = [*maker.bases, *maker.guards]
        if self._accesses and self._accesses[0].region.space != "local":
            self.is_steered |= any(each.any() for each in self._present(steering))
        return self._with(nodes, steering)

    def _update(self, maker: Maker, group: Group) -> None:
        values = self._present(name for each in maker.operands[1 + (maker.op.name == "atom") :] for name in each)
        operands, found = self._steered(maker, self.graph.join(values or [self._get("")]))[0], self._get("")
        for access, bits in zip(self._accesses, self._found, strict=True):
            chosen = slice(None) if access.selection is None else access.selection
            found[0, chosen] = self.memory.update(
                access, operands[chosen], bits, ".exch" in maker.op.instruction.spelling
            )
        for name in maker.op.writes:
            self._set(name, found)

    def _copy(self, maker: Maker, group: Group) -> None:
        """An asynchronous copy counts from its start. The checkers find a missing wait."""
        if self._destinations:
            read, granule = self.memory.loaded(self._lanes, self._accesses, 4) if self._accesses else (self._get(""), 4)
            nodes = np.zeros((self._destinations[0].site.width // granule, len(self._lanes)), np.int32)
            nodes[: len(read)] = read
            self.memory.store(self._lanes, self._destinations, self._steered(maker, nodes), granule)

    def _load_matrices(self, maker: Maker, group: Group) -> None:
        targets = maker.operands[0]
        rows, _ = self.memory.loaded(self._lanes[self._lanes % WARP < 8 * len(targets)], self._accesses, 2)
        matrices = self.graph.join([self._in_pieces(rows, 8)]).T.reshape(-1, len(targets), 8, 8)
        matrices = matrices.swapaxes(2, 3) if ".trans" in maker.op.instruction.spelling else matrices
        for position, name in enumerate(targets):
            self._set(name, matrices[:, position].reshape(-1, 2).T)

    def _store_matrices(self, maker: Maker, group: Group) -> None:
        sources = maker.operands[1]
        matrices = np.stack([self._get(name, 2).T.reshape(-1, 8, 8) for name in sources], axis=1)
        rows = (matrices.swapaxes(2, 3) if ".trans" in maker.op.instruction.spelling else matrices).reshape(-1, 8).T
        self.memory.store(self._lanes[self._lanes % WARP < 8 * len(sources)], self._accesses, rows, 2)

    def _multiply(self, maker: Maker, group: Group) -> None:
        result, *fragments = fragments_of_product(Decoding(maker.op.instruction, maker.op.function))
        self._product(maker, result, *map(self._matrices, fragments, maker.operands[1:]))

    def _multiply_by_warpgroup(self, maker: Maker, group: Group) -> None:
        product = product_of(Decoding(maker.op.instruction, maker.op.function))
        reads = itertools.groupby(self._accesses, lambda each: each.site)
        *a, b = (self._in_shared(e, list(own)) for e, (_, own) in zip(product.in_shared, reads, strict=True))
        a += [self._matrices(product.a, maker.operands[1])] if isinstance(product.a, Fragment) else []
        keeps = spread(product.reader_of_keeps(maker.op)(group) != 0, len(self._lanes))[::WARP, None, None]
        sums = self._matrices(product.result, maker.operands[0]) * keeps
        self._product(maker, product.result, a[0], b[leaders_of(self._lanes, self._stride)[1]], sums)

    def _in_shared(self, operand: SharedOperand, accesses: list[Access]) -> Array:
        nodes, _ = self.memory.read_by_engine(accesses, operand.fragment.size)
        return operand.arranged(self._in_pieces(nodes, accesses[0].site.width // operand.fragment.size).T)

    def _matrices(self, fragment: Fragment, names: Sequence[str]) -> Array:
        elements = np.vstack([self._get(name, fragment.per_register) for name in names])
        matrices = np.zeros((len(self._lanes) // WARP, fragment.rows, fragment.columns), np.int32)
        matrices[:, *fragment.places] = elements[: fragment.places[0].shape[1]].T.reshape(-1, *fragment.places[0].shape)
        return matrices

    def _product(self, maker: Maker, result: Fragment, a: Array, b: Array, c: Array) -> None:
        """An element of D comes from a row of A, a column of B and an element of C."""
        rows, columns = (self.graph.folded(np.moveaxis(each, 2, 0))[0] for each in (a, b))
        total = self.graph.join([c, rows[:, :, None], columns[:, None, :]])
        elements = total[:, *result.places].reshape(len(self._lanes), -1).T
        for name, share in zip(maker.operands[0], np.split(elements, len(maker.operands[0])), strict=True):
            self._set(name, share)

    def _control_rule(self, maker: Maker, flow: ControlFlow) -> Callable[[Maker, Group], None]:
        control = maker.block.control
        if isinstance(control, SyncPoint):
            return self._offer
        if isinstance(control, Call | Return):
            return self._call if isinstance(control, Call) else self._return
        maker.names.add(f"#branch {maker.block.rank}")
        return functools.partial(self._branch, flow)

    def _branch(self, flow: ControlFlow, maker: Maker, group: Group) -> None:
        """A condition reaches what its ways assign, whichever is taken."""
        if len(maker.block.successors) > 1:
            self._set(
                name := f"#branch {maker.block.rank}", self.graph.join(self._present(maker.sources) or [self._get("")])
            )
            for assigned in flow.assigned_under(maker.block) if self._get(name).any() else ():
                self._set(assigned, self._with(self._get(assigned), [name]))

    def _rejoin(self, name: str, group: Group) -> None:
        if (held := self._frames[group.frame.path].get(name)) is not None:
            held[:, group.lanes] = 0

    def _offer(self, maker: Maker, group: Group) -> None:
        if maker.op.writes:
            value = maker.operands[-1 if maker.op.name in ("bar", "barrier") else 1][0]
            self._offered[:, self._lanes] = self._get(value, 2)
            self._waits_at[self._lanes] = self._exchanges.setdefault((group.frame.path, maker), len(self._exchanges))

    def _deliver(self, lanes: Array, nodes: Array) -> None:
        exchanges = list(self._exchanges)
        for number in np.unique(self._waits_at[lanes]):
            (path, maker), chosen = exchanges[number], self._waits_at[lanes] == number
            self._registers, self._lanes, self.graph.maker = self._frames[path], lanes[chosen], maker.number
            taken = nodes[:1, chosen] if np.array_equal(nodes[0], nodes[-1]) else nodes[:, chosen]
            self._set(maker.operands[0][0], self._with(taken, maker.operands[2] if maker.op.name == "shfl" else ()))

    def _call(self, maker: Maker, group: Group) -> None:
        call, callee = maker.block.control, self._frames[*group.frame.path, maker.block.rank]
        assert isinstance(call, Call)
        for position, word in enumerate(call.arguments):
            self._set(f"#argument {position}", self._get(word), callee)
        for word in call.results:
            self._set(word, self._get(""))

    def _enter(self, group: Group) -> None:
        self._registers, self._lanes = self._frames[group.frame.path], group.lanes
        for position, word in enumerate(words_of(*group.frame.routine.function.parameters) if group.frame.call else ()):
            self._set(word, self._get(f"#argument {position}"))

    def _return(self, maker: Maker, group: Group) -> None:
        frame = group.frame
        if frame.caller and frame.call and isinstance(frame.call.control, Call):
            for word, own in zip(frame.call.control.results, words_of(*maker.op.function.results), strict=False):
                self._set(word, self._get(own), self._frames[frame.caller.path])
