import numpy as np

import workbench as wb


def forests_of(rng: np.random.Generator, forests: int) -> np.ndarray:
    """The first is one chain through all its nodes, which takes every round. The others have several trees."""
    parents = np.empty((forests, 128), int)
    for number, forest in enumerate(parents):
        order, places = rng.permutation(128), np.arange(128)
        steps = rng.integers(0, 6, 128) if number else 1
        forest[order] = order[np.maximum(places - steps, 0)]
    return parents


def roots_of(parents: np.ndarray) -> np.ndarray:
    roots = parents
    for _ in range(128):
        roots = np.take_along_axis(parents, roots, axis=1)
    return roots


EXERCISE = wb.Exercise(
    "A race that gives the right answer",
    "Each row of `parents` is a forest of 128 nodes: entry `t` is the parent of node `t`, and a root is its own "
    "parent. This kernel finds every node's root. In each round a node takes its ancestor's ancestor, so seven "
    "rounds climb the longest chain. It has a barrier in every round, and its numbers match NumPy's. Yet it has a "
    "race. Remove it.\n\n"
    "It is launched with one block of 128 threads for each forest.",
    hints=[
        "`above[t] = above[above[t]]` reads another thread's entry, and writes its own. What orders one thread's "
        "read and that other thread's write?",
        "A barrier cannot stand in the middle of a statement. Split it in two, with a local variable.",
        "A round needs two barriers: one before the array is read, and one before it is written again.",
    ],
    sizes={"forests": 2},
    inputs={"parents": wb.Operand(("forests", 128), "int32", fill=forests_of)},
    outputs={"roots": wb.Operand(("forests", 128), "int32")},
    reference=roots_of,
    launch=lambda forests: wb.Launch(grid=forests, block=128),
    shapes=[{"forests": 1}, {"forests": range(261, 300)}],
    limits={"global_requests": 32, "shared_requests": 260},
)
