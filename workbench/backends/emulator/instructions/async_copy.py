"""cp.async. A copy reads its source at once but lands only at its wait, so that a missing wait shows."""

from dataclasses import replace

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.transfer import CACHE_HINTS
from workbench.backends.emulator.memory.in_flight import Copy
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Immediate, Name, Unsupported
from workbench.backends.emulator.ptx.values import spread
from workbench.core.job import Array


def _literal(op: Decoding, position: int) -> int:
    if not isinstance(operand := op.operands[position], Immediate):
        raise Unsupported
    return int(operand.value)


@decodes("cp", when=r"^cp\.async\.c[ag]\.")
def copy(op: Decoding) -> Step:
    op.ignore(f"async|shared(::cta)?|global|{CACHE_HINTS}")
    width, op.touches_memory = _literal(op, 2), True
    to = Site("writes", "shared", op.address(0), width, op.line)
    source = Site("reads", "global", op.address(1), width, op.line)
    limit = op.operands[3] if len(op.operands) > 3 + ("cache_hint" in op.instruction.spelling) else op.operands[2]
    ignores = isinstance(limit, Name) and op.function.register_type(limit.text) == "pred"
    read_limit = op.reader(limit, "pred" if ignores else "u32")

    def fetch(group: Group) -> list[Array]:
        """Read the source. Bytes beyond a lane's limit arrive as zeros."""
        lengths = np.where(read_limit(group), 0, width) if ignores else read_limit(group)
        if (lengths >= width).all():
            return addressing.load(group, source, 4)
        lengths, addresses = (spread(each, len(group.lanes)) for each in (lengths, addressing.base_of(group, source)))
        words = np.zeros((len(lengths), width // 4), np.uint32)
        if (whole := lengths >= width).any():
            words[whole] = np.stack(addressing.load(group.part(whole), source, 4, addresses[whole]), axis=1)
        for byte in range(width):
            if (chosen := ~whole & (lengths > byte)).any():
                (values,) = addressing.load(group.part(chosen), replace(source, width=1), 1, addresses[chosen] + byte)
                words.view(np.uint8)[chosen, byte] = values
        return list(words.T)

    def step(group: Group) -> None:
        batch, count = group.batch, len(group.lanes)
        words = [spread(word, count) for word in fetch(group)]
        for part in addressing.resolve(group, to):
            for observer in batch.observers:
                observer.copy_started(part)
        batch.in_flight.start(Copy(to, group.lanes, spread(addressing.base_of(group, to), count), words))

    return step


@decodes("cp", when=r"^cp\.async\.(commit_group|wait_group|wait_all)$")
def commit_or_wait(op: Decoding) -> Step:
    op.flag("async")
    action = op.required("commit_group", "wait_group", "wait_all")
    newest_left = _literal(op, 0) if action == "wait_group" else 0

    def step(group: Group) -> None:
        batch = group.batch
        if action != "wait_group":
            batch.in_flight.commit(group.lanes)
        if action != "commit_group":
            complete_copies(group, newest_left)

    return step


def complete_copies(group: Group, newest_left: int) -> None:
    """Store all but the newest groups of copies. With -1, those not yet committed too."""
    for each in group.batch.in_flight.finish(group.lanes, newest_left):
        addressing.store(Group(group.batch, group.frame, each.lanes), each.site, each.words, each.addresses)
