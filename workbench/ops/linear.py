"""A fully connected layer. Weights are [outputs][inputs], unpadded."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench.model.card import EMULATED
from workbench.model.comparison import Expected
from workbench.model.job import Array, Buffer, Dim3, Job, Launch, Pointer, Program
from workbench.ops.accuracy import expected_sum
from workbench.ops.operation import Dispatch, Operation, Parameter, Preset, Size, Values, Variant

_SMALL_LAYER = 131_072
_REFERENCE_CHUNK = 1 << 22
Buffers = Mapping[str, Buffer]


def _reference(arrays: Mapping[str, Array]) -> dict[str, Expected]:
    x, b = arrays["x"].astype(np.float64), arrays["b"].astype(np.float64)
    totals, squares = [], []
    # In slices, so that 411 MB of weights do not become 1.6 GB of doubles.
    for rows in np.array_split(arrays["w"], -(-arrays["w"].size // _REFERENCE_CHUNK)):
        w = rows.astype(np.float64)
        totals.append(x @ w.T)
        squares.append(np.square(x) @ np.square(w, out=w).T)
    return {"y": expected_sum(np.hstack(totals) + b, np.hstack(squares) + b**2, terms=x.shape[1] + 1)}


def _launch(program: Program, v: Values, grid: Dim3, block: Dim3) -> Launch:
    return Launch(program, None, grid, block, (*map(Pointer, "xwby"), v["batch"], v["inputs"], v["outputs"]))


def _tiles(v: Values, tile: int) -> Dim3:
    return -(-v["outputs"] // tile), -(-v["batch"] // tile), 1


def _thread_per_output(program: Program, v: Values, buffers: Buffers) -> Job:
    grid = -(-v["batch"] * v["outputs"] // 256), 1, 1
    return Job(tuple(buffers.values()), (_launch(program, v, grid, (256, 1, 1)),))


def _shared_tiles(program: Program, v: Values, buffers: Buffers) -> Job:
    return Job(tuple(buffers.values()), (_launch(program, v, _tiles(v, 16), (16, 16, 1)),))


def _register_tiles(program: Program, v: Values, buffers: Buffers) -> Job:
    return Job(tuple(buffers.values()), (_launch(program, v, _tiles(v, 64), (256, 1, 1)),))


def _rounded_buffers(program: Program, v: Values, buffers: Buffers) -> Job:
    rounded = {
        name: replace(buffers[name], spare_elements=-buffers[name].shape[0] * v["inputs"] % v["pack_size"])
        for name in "xw"
    }
    return _register_tiles(program, v, {**buffers, **rounded})


def _padded_rows(program: Program, v: Values, buffers: Buffers) -> Job:
    stride = v["inputs"] + -v["inputs"] % v["pack_size"]
    padded = {
        name: Buffer(f"padded_{name}", (buffers[name].shape[0], stride), buffers[name].dtype, fetch=False)
        for name in "xw"
    }
    copies = [
        Launch(
            program,
            "pad_rows",
            (to.shape[0], 1, 1),
            (256, 1, 1),
            (Pointer(name), Pointer(to.name), v["inputs"], stride),
        )
        for name, to in padded.items()
    ]
    pointers = map(Pointer, ("padded_x", "padded_w", "b", "y"))
    product = Launch(program, "linear", _tiles(v, 64), (256, 1, 1), (*pointers, v["batch"], stride, v["outputs"]))
    return Job((*buffers.values(), *padded.values()), (*copies, product))


def _library_rule(v: Values, *tested: str) -> tuple[str, str]:
    weights, pack_size = v["inputs"] * v["outputs"], v["pack_size"]
    if weights <= _SMALL_LAYER:
        return "tiled", f"inputs × outputs = {weights:,} is at most {_SMALL_LAYER:,}"
    large = f"inputs × outputs = {weights:,} is over {_SMALL_LAYER:,}"
    for name in tested:
        if v[name] % pack_size:
            return "register_tiled", f"{large}, and {name} = {v[name]:,} is not a multiple of {pack_size}"
    sizes = " and ".join(f"{name} = {v[name]:,}" for name in tested)
    return "packed", f"{large}, and {pack_size} divides {sizes}"


def _auto(v: Values) -> tuple[str, str]:
    columns, rows, _ = _tiles(v, 64)
    if rows > EMULATED.grid[1]:
        return "naive", "the batch needs more rows of tiles than a grid may have"
    if -(-v["batch"] // 16) <= EMULATED.grid[1] and (v["batch"] <= 32 or columns * rows < 32):
        return "tiled", "there are too few outputs to fill the card with 64 × 64 tiles"
    return "padded_rows", "the batch fills 64 × 64 tiles, and reuses each padded row enough to pay for the copy"


def _preset(label: str, batch: int, inputs: int, outputs: int) -> Preset:
    return Preset(
        f"{batch} × {inputs:,} → {outputs:,}: {label}", {"batch": batch, "inputs": inputs, "outputs": outputs}
    )


_UNLESS_DIVISIBLE = "fails unless inputs is a multiple of PACK_SIZE"

LINEAR = Operation(
    name="linear",
    formula="y = x wᵀ + b",
    sizes=(Size("batch", 16), Size("inputs", 785), Size("outputs", 6000)),
    parameters=(
        Parameter(
            "pack_size",
            default=4,
            choices=(1, 2, 4, 8),
            remarks={
                8: "Up to the H100 the widest load is 16 bytes, so a pack of 8 is two loads: "
                "it needs the same alignment as a pack of 4, but reads twice as far."
            },
        ),
    ),
    inputs=lambda v: {"x": (v["batch"], v["inputs"]), "w": (v["outputs"], v["inputs"]), "b": (v["outputs"],)},
    outputs=lambda v: {"y": (v["batch"], v["outputs"])},
    reference=_reference,
    numpy=lambda arrays: arrays["x"] @ arrays["w"].T + arrays["b"],
    flops=lambda v: 2 * v["batch"] * v["inputs"] * v["outputs"],
    variants=(
        Variant("naive", "One thread per output.", "linear/naive.cu", _thread_per_output),
        Variant("tiled", "16 × 16 tiles in shared memory.", "linear/tiled.cu", _shared_tiles),
        Variant(
            "register_tiled", "64 × 64 tiles, 4 × 4 outputs per thread.", "linear/register_tiled.cu", _register_tiles
        ),
        Variant(
            "packed",
            "Register tiles, loaded PACK_SIZE floats at a time.",
            "linear/packed.cu",
            _register_tiles,
            _UNLESS_DIVISIBLE,
        ),
        Variant(
            "buffer_rounded",
            "The packed kernel, with each buffer's length rounded up to PACK_SIZE.",
            "linear/packed.cu",
            _rounded_buffers,
            _UNLESS_DIVISIBLE,
        ),
        Variant(
            "padded_rows", "Pads every row to a multiple of PACK_SIZE first.", "linear/padded_rows.cu", _padded_rows
        ),
        Variant(
            "peeled",
            "Loads each row's head and tail singly, and the rest in packs.",
            "linear/peeled.cu",
            _register_tiles,
        ),
        Dispatch(
            "dispatch_buggy",
            "A library's rule for choosing a kernel.",
            lambda v: _library_rule(v, "outputs"),
            "may choose the packed kernel without testing inputs",
        ),
        Dispatch(
            "dispatch_fixed",
            "The library's rule once it also tested inputs.",
            lambda v: _library_rule(v, "outputs", "inputs"),
        ),
    ),
    auto=_auto,
    presets=(
        _preset("crashes packed", 16, 785, 6000),
        _preset("three more inputs", 16, 788, 6000),
        _preset("a single sample", 1, 785, 6000),
        _preset("a small layer", 16, 13, 50),
        _preset("few inputs", 16, 13, 10084),
        _preset("under the threshold", 16, 785, 164),
        _preset("over the threshold", 16, 785, 168),
        _preset("one more output", 16, 785, 6001),
        _preset("the second layer", 16, 6000, 784),
        _preset("a large batch", 256, 785, 6000),
        _preset("large, aligned", 256, 788, 6000),
        _preset("for a GPU", 16, 25088, 4096),
    ),
)
