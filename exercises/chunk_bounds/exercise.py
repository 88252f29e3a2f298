import workbench as wb

EXERCISE = wb.Exercise(
    "A launch for each chunk",
    "A program doubles the `n` elements of `x` in place, in chunks of `chunk` elements, so that it can overlap the "
    "work with its copies. Each chunk gets a launch of this kernel, with `first` as the index of its first element. "
    "The last chunk may be cut short by the end of `x`.\n\n"
    "It was right with chunks of 1,024. With chunks of 1,000, a few elements come out four times as large. Fix it.\n\n"
    "Each launch has 256 threads a block, and just enough blocks for `chunk` elements.",
    hints=[
        "How many threads does a chunk of 1,000 get? Which elements do the spare ones take?",
        "The guard keeps a thread inside the array. It must keep it inside its own chunk too.",
    ],
    sizes={"n": 3000, "chunk": 1024},
    inputs={"x": "n"},
    outputs={"x": "n"},
    reference=lambda x: 2 * x,
    tolerance=0,
    launch=lambda n, chunk: [
        wb.Launch(threads=chunk, block=256, args={"first": first}) for first in range(0, n, chunk)
    ],
    shapes=[
        {"n": 1, "chunk": 1},
        {"n": range(70, 90), "chunk": range(33, 35)},
        {"n": 4000, "chunk": 1000},
        {"n": range(66_001, 70_000, 2), "chunk": range(40_001, 40_190, 2)},
    ],
    limits={"global_requests": 300},
)
