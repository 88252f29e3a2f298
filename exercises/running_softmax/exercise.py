import numpy as np

import workbench as wb


def scores(rng: np.random.Generator, n: int) -> np.ndarray:
    """Queries take turns at lying near 0, 900 and -990. In every fourth, one early key towers over the rest."""
    made = rng.uniform(-2, 2, (n, n)) + np.resize([0, 900, -990], n)
    queries = np.arange(3, n, 4)
    made[rng.integers(1, queries), queries] += np.where(made[0, queries] > 0, 95, 300)
    return made


def attention(scores: np.ndarray, values: np.ndarray, n: int) -> np.ndarray:
    seen = np.where(np.tri(n, dtype=bool), scores.T, -np.inf)
    shares = np.exp(seen - seen.max(axis=1, keepdims=True))
    return shares @ values / shares.sum(axis=1)


EXERCISE = wb.Exercise(
    "Causal attention in one pass",
    "Write a kernel that sets `o[query]` to the mean of `values[0]` to `values[query]`, weighted by the softmax of "
    "that query's scores for those keys. A score is `scores[key * n + query]`, and may be up to 1,000 above or below "
    "zero. For full marks, load each score only once.\n\n"
    "It is launched with 64 threads a block, and just enough blocks to give each of the `n` queries a thread.",
    hints=[
        "Each thread runs the lesson's `online` loop. The mask is only that loop's bound.",
        "Keep the largest score so far, the total of the shares, and the sum of share × value.",
        "In each round, multiply the total and the sum by `expf(peak - higher)` before you add to them.",
    ],
    sizes={"n": 64},
    inputs={
        "scores": wb.Operand(("n", "n"), fill=scores),
        "values": wb.Operand("n", fill=lambda rng, n: rng.uniform(1, 9, n)),
    },
    outputs={"o": "n"},
    reference=attention,
    launch=lambda n: wb.Launch(threads=n, block=64),
    shapes=[{"n": 1}, {"n": range(5, 12)}, {"n": range(129, 140)}],
    limits={"global_requests": 260},
)
