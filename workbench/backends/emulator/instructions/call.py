"""Calls and returns. A function's parameters and results are held as 32-bit registers, named `param0#0` and so on."""

import numpy as np

from workbench.backends.emulator.execution.decoding import Control, Decoding, Reader, Step, decodes, unsupported
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.scheduler import Scheduler
from workbench.backends.emulator.instructions.device_runtime import LIBRARY
from workbench.backends.emulator.instructions.move import with_immediates_as_bits
from workbench.backends.emulator.ptx.syntax import Address, Function, Name, Operand, Unsupported, Variable
from workbench.backends.emulator.ptx.values import dtype_of, reinterpret
from workbench.core.finding import Rejected
from workbench.core.job import Array

_DEEPEST = 512
_WORD = np.dtype(np.uint32)


def words_of(*variables: Variable) -> list[str]:
    return [f"{each.name}#{word}" for each in variables for word in range(-(-each.nbytes // 4))]


def _call_parameters(function: Function) -> dict[str, Variable]:
    own = [] if function.is_kernel else [*function.parameters, *function.results]
    return {each.name: each for each in (*own, *function.variables) if each.space == "param"}


def is_call_parameter(op: Decoding, address: Operand) -> bool:
    return isinstance(address, Address) and address.base in _call_parameters(op.function)


def load_parameter(op: Decoding, type_name: str) -> Step:
    address, dtype = op.address(1), dtype_of(type_name)
    targets = [op.writer(each) for each in op.elements(0)]
    narrow = dtype if dtype.kind == "i" else np.dtype(f"u{dtype.itemsize}")
    wide = op.register_dtype(targets[0], narrow)

    def element(offset: int) -> Reader:
        low, *high = (
            op.reader(Name(f"{address.base}#{offset // 4 + word}"), "b32") for word in range(-(-dtype.itemsize // 4))
        )
        if high:
            return lambda group: high[0](group).astype(np.uint64) << 32 | low(group)
        return lambda group: (low(group) >> offset % 4 * 8).astype(narrow).astype(wide)

    readers = [element(address.offset + position * dtype.itemsize) for position in range(len(targets))]
    return lambda group: group.update(zip(targets, [read(group) for read in readers], strict=True))


def store_parameter(op: Decoding, type_name: str) -> Step:
    address, size = op.address(0), dtype_of(type_name).itemsize
    op.operands = op.elements(1)
    type_name = with_immediates_as_bits(op, type_name)
    pieces: list[tuple[str, Reader, int, int]] = []
    for position in range(len(op.operands)):
        for start in range(0, size, 4):
            offset = address.offset + position * size + start
            pieces.append(
                (op.writer(Name(f"{address.base}#{offset // 4}")), op.source(position, type_name), start, offset % 4)
            )
    op.reads |= op.writes if size < 4 else set()

    def step(group: Group) -> None:
        for name, read, start, place in pieces:
            word: Array = (read(group) >> 8 * start).astype(np.uint32)
            if size < 4:
                kept = np.uint32(~((1 << 8 * size) - 1 << 8 * place) & 0xFFFFFFFF)
                word = reinterpret(group[name], _WORD) & kept | word << 8 * place
            group[name] = word

    return step


@decodes("call")
class Call(Control):
    def __init__(self, op: Decoding) -> None:
        op.flag("uni")
        operands, parameters = list(op.operands), _call_parameters(op.function)

        def take_list() -> list[str]:
            names = operands.pop(0) if operands and isinstance(operands[0], tuple) else ()
            if not isinstance(names, tuple) or not all(
                isinstance(each, Name) and each.text in parameters for each in names
            ):
                raise Unsupported
            return words_of(*(parameters[each.text] for each in names if isinstance(each, Name)))

        self.results = [op.writer(Name(word)) for word in take_list()]
        self._callee = op.reader(operands.pop(0), "u64")
        self.arguments = take_list()
        self._readers = [op.reader(Name(word), "b32") for word in self.arguments]
        self._line, op.polls = op.line, True

    def run(self, group: Group, block: Block, scheduler: Scheduler) -> Block | None:
        batch, caller, addresses = group.batch, group.frame, self._callee(group)
        arguments = [read(group) for read in self._readers]
        batch.check_clock(self._line, group.lanes)
        if (name := batch.memory.functions.get(int(addresses[0]))) in LIBRARY:
            group.update(zip(self.results, LIBRARY[name](group, arguments, self._line), strict=False))
            return block.successors[0]
        group.save(block.live_out)
        for address in np.unique(addresses):
            chosen = np.broadcast_to(addresses == address, group.lanes.shape)
            frame = self._frame(group, block, int(address), group.lanes[chosen])
            callers = Group(batch, caller, group.lanes[chosen])
            for word, value in zip(words_of(*frame.routine.function.parameters), arguments, strict=False):
                callers.save_as(frame, word, value if len(value) == 1 else value[chosen])
            frame.lanes_inside += len(callers.lanes)
            scheduler.enqueue(frame, frame.routine.entry, callers.lanes)
        return None

    def _frame(self, group: Group, block: Block, address: int, lanes: Array) -> Frame:
        batch, caller = group.batch, group.frame
        name, who = batch.memory.functions.get(address), batch.who(lanes[0]).capitalize()
        if name is None:
            message = f"{who} calls address {address:#x}, where there is no function. Check that the pointer was set."
            raise Rejected(batch.finding("out-of-bounds", message, self._line, lanes[0], count=len(lanes)))
        if name not in batch.machine.routines:
            raise Rejected(unsupported(f"a call of {name}", self._line))
        if (block.rank, name) not in caller.callees:
            caller.callees[block.rank, name] = Frame(batch.machine.routines[name], caller, block)
        frame = caller.callees[block.rank, name]
        if len(frame.path) > _DEEPEST or frame.stack_end > batch.memory.stack.size:
            message = f"{who} overflows its stack, {len(frame.path)} calls deep. End the recursion, or use a loop."
            raise Rejected(batch.finding("out-of-bounds", message, self._line, lanes[0], count=len(lanes)))
        return frame


@decodes("ret", "exit")
class Return(Control):
    falls_through, returns = False, True

    def __init__(self, op: Decoding) -> None:
        op.flag("uni")
        self._ends_thread = op.name == "exit"
        self._results = [op.reader(Name(word), "b32") for word in words_of(*op.function.results)]

    def run(self, group: Group, block: Block, scheduler: Scheduler) -> None:
        frame = group.frame
        if self._ends_thread or not (frame.caller and frame.call and isinstance(frame.call.control, Call)):
            group.batch.retire(group.lanes)
            return
        for word, read in zip(frame.call.control.results, self._results, strict=False):
            group.save_as(frame.caller, word, read(group))
        frame.lanes_inside -= len(group.lanes)
        if not frame.lanes_inside:
            del frame.caller.callees[frame.call.rank, frame.routine.name]
        scheduler.enqueue(frame.caller, frame.call.successors[0], group.lanes)


@decodes("trap", "brkpt")
def trap(op: Decoding) -> Step:
    def step(group: Group) -> None:
        batch, lane = group.batch, group.lanes[0]
        if _is_grid_sync(group, op):
            message = (
                "A grid-wide sync needs a cooperative launch, and this is an ordinary one. Split the kernel here, and "
                "launch the two parts one after the other."
            )
            raise Rejected(batch.finding("crash", message, op.line, lane))
        message = (
            f"{batch.who(lane).capitalize()} reached a trap, which ends the launch. Check the condition that led here."
        )
        raise Rejected(batch.finding("crash", message, op.line, lane, count=len(group.lanes)))

    return step


def _is_grid_sync(group: Group, op: Decoding) -> bool:
    """Whether the trap is a grid sync's, on finding no cooperative launch's workspace."""
    text = group.batch.machine.launch.program.text.split("\n")[(op.line or 1) - 1 : op.line or 0]
    return "%envreg1" in group.frame.routine.reads and any("sync" in line for line in text)
