"""Where one element's value came from.

One replay finds its writers and the blocks that they depend on. A second runs only those, and follows every value.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.backends.emulator.debugging.follower import Follower, Maker
from workbench.backends.emulator.debugging.graph import Full
from workbench.backends.emulator.debugging.replaying import Replay
from workbench.backends.emulator.debugging.writers import THREAD_BITS, Writers
from workbench.backends.emulator.execution.batch import Batch
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Buffer, Job
from workbench.core.provenance import READ, Provenance, SourceOfInstruction, Verb
from workbench.system.limits import how_to_raise, limits
from workbench.system.progress import Report

_BETWEEN_LANES = {"shfl", "vote", "match", "redux", "bar", "barrier", "mma", "wmma"}


def provenance_of(
    job: Job, kernels: Sequence[Kernel], buffer: Buffer, index: int, seconds: float, report: Report
) -> Provenance:
    """Raises Rejected where the job cannot be replayed to its end or to its fault."""
    first_blocks = np.cumsum([0, *(each.blocks for each in job.launches)])
    writers, fault = _find_writers(Replay(job, seconds, report), kernels, buffer, index, first_blocks)
    nearest, (writes, values) = None, writers.writes()
    if not len(writes) and (found := writers.nearest()):
        nearest, writes, values = found
    name = writers.region.name
    instructions = [SourceOfInstruction(at, e.line, "writes", name, e.verb == "updates") for at, e in writers.sites]
    writes["block"] -= first_blocks[np.searchsorted(first_blocks, writes["block"], "right") - 1]
    known = Provenance(instructions, writes, values, writers.count, nearest, fault=fault)
    if not writers.count:
        return known
    try:
        return _Following(Replay(job, seconds, report), writers, first_blocks).completed(known, kernels, buffer, index)
    except Full:
        said = f"More than {limits.followed_values:,} values are on the way. {how_to_raise('followed_values')}"
        return replace(known, cut_short=said)
    except Rejected as rejection:
        return replace(known, cut_short=rejection.findings[0].message)


def _find_writers(
    replay: Replay, kernels: Sequence[Kernel], buffer: Buffer, index: int, first_blocks: Array
) -> tuple[Writers, Finding | None]:
    first = replay.machine(0, kernels[0])  # it loads the symbols
    writers = Writers(replay.regions[buffer.name], buffer, index)
    try:
        for position, kernel in enumerate(kernels):
            writers.launch, writers.first_block = position, int(first_blocks[position])
            replay.run(replay.machine(position, kernel) if position else first, [writers])
    except Rejected as rejection:
        if rejection.findings[0].kind in ("timeout", "unsupported"):
            raise
        return writers, rejection.findings[0]
    return writers, None


class _Following:
    def __init__(self, replay: Replay, writers: Writers, first_blocks: Array) -> None:
        self._replay, self._first_blocks, self._follower = replay, first_blocks, Follower(self._readers)
        self._blocks, self._threads_interact = writers.blocks_needed()
        self._writers = np.array(list(writers.threads))
        self._inputs = [each for each in (*replay.job.buffers, *replay.job.symbols) if each.contents is not None]
        self._inputs = [each for each in self._inputs if not each.pointers]
        self._first_elements = np.cumsum([0, *(math.prod(each.shape) for each in self._inputs)])

    def completed(self, known: Provenance, kernels: Sequence[Kernel], buffer: Buffer, index: int) -> Provenance:
        follower, size = self._follower, buffer.dtype.itemsize
        if max(self._first_elements[-1], len(self._blocks) << THREAD_BITS) >= 2**31:
            raise Full
        try:
            for position, kernel in enumerate(kernels):
                self._run(position, kernel)
        except Rejected as rejection:
            if not known.fault or rejection.findings[0].kind == "timeout":
                raise
        shadow = follower.memory.shadows.get(self._replay.regions[buffer.name])
        roots = set(shadow.within(index * size, (index + 1) * size).clip(0).tolist()) if shadow else set()
        on_the_way, elements, readers, makers, ways = follower.graph.ancestry(roots)
        instructions, numbers = list(known.instructions), np.zeros(len(follower.makers), np.int32)
        reading = set(np.unique(makers).tolist())
        for number in sorted(on_the_way):
            numbers[number] = len(instructions)
            instructions.append(_described(follower.makers[number], number in reading))
        elements, first, inverse = np.unique(elements, return_index=True, return_inverse=True)
        reads, blocks = np.empty(len(first), READ), self._blocks[readers[first] >> THREAD_BITS]
        reads["at"], reads["thread"] = numbers[makers[first]], readers[first] % (1 << THREAD_BITS)
        reads["block"] = blocks - self._first_blocks[np.searchsorted(self._first_blocks, blocks, "right") - 1]
        owners = np.searchsorted(self._first_elements, elements, "right") - 1
        reads["index"], reads["times"] = (
            elements - self._first_elements[owners],
            np.bincount(inverse, ways).clip(0, 1e9),
        )
        by_buffer = {self._inputs[at].name: reads[owners == at] for at in np.unique(owners)}
        marks = np.split(follower.graph.loaded(self._first_elements[-1]), self._first_elements[1:-1])
        loaded = {each.name: np.flatnonzero(own) for each, own in zip(self._inputs, marks, strict=False)}
        return replace(
            known,
            instructions=instructions,
            reads=by_buffer,
            loaded=loaded,
            is_steered=follower.is_steered,
            is_oblivious=follower.is_oblivious and not follower.is_steered,
        )

    def _run(self, position: int, kernel: Kernel) -> None:
        machine, (self._first, end) = (
            self._replay.machine(position, kernel),
            self._first_blocks[position : position + 2],
        )
        regions = self._replay.regions
        numbered = zip(self._inputs, self._first_elements.tolist(), strict=False)
        self._follower.memory.inputs = {regions[each[0].name]: each for each in numbered if each[0].name in regions}
        if len(own := self._blocks[(self._blocks >= self._first) & (self._blocks < end)] - self._first):
            ops = (op for routine in machine.routines.values() for block in routine.blocks for op in block.decoded)
            self._lanes_interact = bool(machine.memory.shared) or any(op.name in _BETWEEN_LANES for op in ops)
            self._follower.start_launch(position, machine.routines.values())
            self._replay.run(machine, [self._follower], own)

    def _readers(self, batch: Batch) -> Array:
        """Number the lanes. Where threads keep to themselves, only the writers are followed."""
        blocks, threads = (batch.blocks + self._first)[:, None], np.arange(batch.stride)
        numbers = np.searchsorted(self._blocks, blocks) << THREAD_BITS | threads
        is_followed = (
            self._threads_interact or self._lanes_interact or np.isin(blocks << THREAD_BITS | threads, self._writers)
        )
        return np.where(is_followed, numbers, -1).reshape(-1)


def _described(maker: Maker, reads_an_input: bool) -> SourceOfInstruction:
    verb: Verb = "stages" if maker.memory else "shuffles" if maker.op.name == "shfl" else "computes"
    return SourceOfInstruction(maker.launch, maker.op.line, "reads" if reads_an_input else verb, maker.memory)
