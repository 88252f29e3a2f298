"""Bugs from a tensor class, a BLAS and an autotuner's candidate."""

from collections.abc import Mapping

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation, Values
from workbench.course.bugs.bug import Bug, Launcher, forms, like, presets
from workbench.ops.catalogue import operations
from workbench.ops.values import empty


def _vector_softmax(name: str, breaking: Mapping[str, str], shows: Values, hides: Values) -> Operation:
    variants = forms("bugs/softmax", lambda cols: Launch(threads=cols, block=256), breaking)
    x = Operand((1, "cols"), fill=lambda rng, shape, largest: largest - 4 * rng.random(shape))
    changed = {"sizes": {"cols": 1, "largest": 1}, "inputs": {"x": x}, "outputs": {"y": (1, "cols")}}
    return like(operations["softmax"], name, variants, shows, hides, parameters={}, flops=None, **changed)


def _assignment(capacity: int, n: int) -> list[Launch]:
    held = empty(capacity)
    pairs = ("x", held), (held, "y")
    return [Launch(kernel="copy<float>", threads=n, block=64, args=[*pair, n]) for pair in pairs]


def _copying_bytes(count: int) -> Launch:
    return Launch(kernel="copy<unsigned char>", threads=count, block=256, args=["x", "y", count])


def _doublings(updates: int) -> list[Launch]:
    return [Launch(kernel="twice", grid=1, block=64)] * updates


def _ramp(n: int) -> Array:
    return np.arange(1, n + 1)


def _matvec(name: str, shows: Values) -> Operation:
    def threads_for(size: str) -> Launcher:
        return lambda **sizes: Launch(threads=sizes[size], block=32)

    variants = forms("bugs/matvec", threads_for("rows"), {"row >= rows": "row >= cols"}, threads_for("cols"))
    return like(operations["matvec"], name, variants, shows, {"rows": 48, "cols": 48}, parameters={})


def _faded(x: Array, width: int) -> Array:
    return np.asarray(2 + (x - 2) * 0.5 ** max(width - 2, 0))


BUGS = (
    Bug(
        "The softmax that sums to two",
        "Up to 256 classes all is well. With 300, the probabilities add up to 2.",
        "Each block normalises its own 256 elements, and the blocks are never combined.",
        "mismatch",
        _vector_softmax(
            "blocks_never_combined",
            {"first = 0, end = cols": "first = blockIdx.x * blockDim.x, end = min(first + 256, cols)"},
            {"cols": 300, "largest": 2},
            {"cols": 256},
        ),
    ),
    Bug(
        "The softmax that overflows",
        "Training goes well until the network grows confident. Then the loss is NaN.",
        "expf is infinite above 88, and infinity over infinity is NaN. Subtracting the maximum changes no ratio.",
        "mismatch",
        _vector_softmax(
            "softmax_overflow",
            {"  for (int j = first; j < end; ++j) peak = fmaxf(peak, x[j]);\n": "", "peak = -INFINITY": "peak = 0.0f"},
            {"cols": 40, "largest": 90},
            {"largest": 20},
        ),
    ),
    Bug(
        "The assignment that did not grow",
        "After a = b, some other tensor has changed.",
        "The larger tensor is copied into the old, smaller buffer.",
        "out-of-bounds",
        Operation(
            "smaller_buffer",
            sizes={"n": 1, "old_n": 1},
            inputs={"x": "n"},
            outputs={"y": "n"},
            reference=lambda x: x,
            variants=forms(
                "bugs/copy", lambda n: _assignment(n, n), broken_launch=lambda n, old_n: _assignment(old_n, n)
            ),
            presets=presets({"n": 60, "old_n": 40}, {"n": 40}),
        ),
    ),
    Bug(
        "The stale maximum",
        "max() is right for a new tensor, and never changes after that.",
        "The GPU branch of max launches nothing, so the answer is the one from the host's old copy.",
        "mismatch",
        Operation(
            "stale_maximum",
            sizes={"n": 1, "updates": 1},
            may_be_zero=["updates"],
            inputs={"x": Operand("n", fill=_ramp)},
            outputs={"result": Operand(1, fill=lambda n: _ramp(n).max()), "x": "n"},
            reference=lambda x, updates: (x.max() * 2**updates, x * 2**updates),
            variants=forms(
                "bugs/scale_and_max",
                lambda updates: [*_doublings(updates), Launch(kernel="maximum", grid=1, block=1)],
                # A job needs a launch, so with no update there is one over no elements.
                broken_launch=lambda updates: (
                    _doublings(updates) or Launch(kernel="twice", grid=1, block=1, args=["x", 0])
                ),
            ),
            presets=presets({"n": 100, "updates": 1}, {"updates": 0}),
        ),
    ),
    Bug(
        "Bytes times bytes",
        "Copies take four times too long, and now and then the program dies in one.",
        "The size is the product of two byte counts, so the element's size is in it twice.",
        "out-of-bounds",
        Operation(
            "bytes_times_bytes",
            sizes={"rows": 1, "cols": 1, "element_bytes": 4},
            derived={"length": lambda rows, cols, element_bytes: rows * cols * element_bytes},
            inputs={"x": Operand("length", "uint8")},
            outputs={"y": Operand("length", "uint8")},
            reference=lambda x: x,
            variants=forms(
                "bugs/copy",
                lambda length: _copying_bytes(length),
                broken_launch=lambda length, element_bytes: _copying_bytes(length * element_bytes),
            ),
            presets=presets({"rows": 5, "cols": 8, "element_bytes": 4}, {"element_bytes": 1}),
        ),
    ),
    Bug(
        "Too few threads for a tall matrix",
        "Square matrices are right. A tall one leaves old numbers at the end of the result.",
        "There is a thread for each summed element, where there should be one for each output.",
        "mismatch",
        _matvec("too_few_threads", {"rows": 64, "cols": 48}),
    ),
    Bug(
        "Too many threads for a wide matrix",
        "Square matrices are right. A wide one spoils whatever lies after the result.",
        "There is a thread for each summed element, and those beyond the outputs write anyway.",
        "out-of-bounds",
        _matvec("surplus_threads", {"rows": 48, "cols": 64}),
    ),
    Bug(
        "The guard that OpenCL did not need",
        "Ported line for line from OpenCL, it is right at 64 × 64 and corrupts memory at 60 × 60.",
        "OpenCL starts exactly the threads asked for. CUDA starts whole blocks, so the kernel needs a guard.",
        "out-of-bounds",
        like(
            operations["matmul"],
            "missing_guard",
            forms(
                "matmul/coalesced",
                lambda m, n, tile: Launch(threads=(n, m), block=(tile, tile)),
                {"  if (row >= m || col >= n) return;\n": ""},
            ),
            {"m": 60, "n": 60, "k": 8},
            {"m": 64, "n": 64},
            parameters={"tile": operations["matmul"].parameters["tile"]},
        ),
    ),
    Bug(
        "The dot product that loses its terms",
        "The answer is far too small, and looks like a single product.",
        "Every thread reads the cell, adds and writes it back, so all but one of the additions are lost.",
        "race",
        like(
            operations["dot"],
            "racing_dot",
            forms(
                "bugs/dot",
                lambda n: Launch(threads=n, block=64),
                {"atomicAdd(result, x[i] * y[i])": "*result += x[i] * y[i]"},
            ),
            {"n": 64},
            {"n": 1},
            outputs={"result": Operand(1, fill=lambda: 0)},
            parameters={},
            defines={},
        ),
    ),
    Bug(
        "The candidate that took seconds",
        "An autotuner tries a kernel on a 1 × 1 image. It runs for seconds, and every later kernel fails.",
        "1 − 2 is four billion as an unsigned number. Here the run is cut off, and costs one worker and nothing else.",
        "timeout",
        Operation(
            "runaway_candidate",
            sizes={"width": 1},
            inputs={"x": 1},
            outputs={"y": 1},
            reference=_faded,
            variants=forms("bugs/interior", lambda: Launch(grid=1, block=1), {"max(width - 2, 0)": "width - 2"}),
            presets=presets({"width": 1}, {"width": 28}),
        ),
        timeout=2,
    ),
)
