"""Comparisons and tests."""

from collections.abc import Callable

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Reader, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.floating import format_of
from workbench.backends.emulator.ptx.values import dtype_of
from workbench.core.job import Array

_Test = Callable[[Array, Array], Array]
_TESTS: dict[str, _Test] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "lo": np.less,
    "ls": np.less_equal,
    "hi": np.greater,
    "hs": np.greater_equal,
    # A final u also accepts unordered operands, that is, NaNs.
    "equ": lambda a, b: ~((a < b) | (a > b)),
    "neu": np.not_equal,
    "ltu": lambda a, b: ~(a >= b),
    "leu": lambda a, b: ~(a > b),
    "gtu": lambda a, b: ~(a <= b),
    "geu": lambda a, b: ~(a < b),
    "num": lambda a, b: (a == a) & (b == b),
    "nan": lambda a, b: (a != a) | (b != b),
}
_COMBINERS = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor}


def _comparisons(op: Decoding, type_name: str) -> list[Reader]:
    """One comparison, or one for each half of a pair."""
    name, flushes = op.required(*_TESTS), op.flag("ftz")
    is_float = "f" in type_name
    test: _Test = (lambda a, b: (a < b) | (a > b)) if name == "ne" and is_float else _TESTS[name]
    first, second = op.source(1, type_name), op.source(2, type_name)
    if not is_float or type_name == "f64" or (type_name == "f32" and not flushes):
        return [lambda group: test(first(group), second(group))]
    form = format_of(type_name)

    def number(bits: Array, shift: int) -> Array:
        value = form.widen((bits >> shift).astype(np.uint16) if form.size == 2 else bits)
        return form.flushed(value) if flushes else value

    def comparison(shift: int) -> Reader:
        return lambda group: test(number(first(group), shift), number(second(group), shift))

    return [comparison(shift) for shift in ((0, 16) if type_name.endswith("x2") else (0,))]


def _combined(op: Decoding, comparisons: list[Reader]) -> list[Reader]:
    if not (name := op.option(*_COMBINERS)):
        return comparisons
    combine, other = _COMBINERS[name], op.source(3, "pred")

    def combined(comparison: Reader) -> Reader:
        return lambda group: combine(comparison(group), other(group))

    return [combined(comparison) for comparison in comparisons]


@decodes("setp")
def set_predicate(op: Decoding) -> Step:
    comparisons = _comparisons(op, op.type())
    targets = [op.writer(each) for each in op.elements(0)]
    if len(targets) > len(comparisons):
        plain = comparisons[0]
        comparisons.append(lambda group: ~plain(group))
    comparisons = _combined(op, comparisons)
    if len(targets) == 1:
        target, compare = targets[0], comparisons[0]

        def step(group: Group) -> None:
            group[target] = compare(group)
    else:

        def step(group: Group) -> None:
            group.update(zip(targets, [compare(group) for compare in comparisons], strict=True))

    return step


@decodes("set")
def set_value(op: Decoding) -> Step:
    result_type, type_name = op.type(), op.type()
    comparisons, target = _combined(op, _comparisons(op, type_name)), op.writer(op.operands[0])
    bits = 8 * dtype_of(result_type).itemsize
    dtype, part_bits = np.dtype(f"u{bits // 8}"), bits // len(comparisons)
    true = int(format_of(result_type).encode(np.ones(1))[0]) if "f" in result_type else (1 << part_bits) - 1

    def step(group: Group) -> None:
        parts = [compare(group) * dtype.type(true << part_bits * at) for at, compare in enumerate(comparisons)]
        group[target] = parts[0] | parts[-1]

    return step


@decodes("testp")
def classify(op: Decoding) -> Step:
    tests: dict[str, Callable[[Array], Array]] = {
        "finite": np.isfinite,
        "infinite": np.isinf,
        "number": lambda a: a == a,
        "notanumber": np.isnan,
        "normal": lambda a: np.isfinite(a) & ((np.abs(a) >= np.finfo(a.dtype).tiny) | (a == 0)),
        "subnormal": lambda a: (np.abs(a) < np.finfo(a.dtype).tiny) & (a != 0),
    }
    return op.compute(tests[op.required(*tests)], [op.type()])
