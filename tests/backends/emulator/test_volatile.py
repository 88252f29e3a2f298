import re

import numpy as np
import pytest
from support import sampled

import workbench as wb
from workbench.course.exercises.lookup import find_assignment
from workbench.system.folders import EXERCISES

WITH_BARRIERS = [
    each.parent.name
    for each in sorted(EXERCISES.glob("*/solution.cu"))
    if "__shared__" in each.read_text() and "__syncthreads" in each.read_text()
]
START = "s[t] = t; if (t == 0) flag = 0; __syncthreads();"
LAST_WARP = "if (t < 32) for (int d = 32; d; d /= 2) { int v = s[t] + s[t + d]; SYNC; s[t] = v; SYNC; } y[t] = 0;"


@pytest.mark.parametrize(
    ("body", "block", "severities"),
    [
        ("flag += 1;", 64, {"error"}),
        ("flag += 1;", 32, {"error"}),
        ("flag += 1; while (flag < 1) {}", 64, {"error"}),
        ("volatile int* p = y; p[t] = t + 1; s[t] = p[63 - t] > 0 ? 7 : 3;", 64, {"error"}),
        ("if (t > flag) atomicMax((int*)&flag, t);", 64, set()),
        ("volatile int* found = y; if (!*found && t == 40) *found = 1;", 64, set()),
        ("flag = t;", 32, {"error"}),
        ("s[t] = 2 * t; y[t] = s[63 - t];", 64, {"error"}),
        ("if (t == 0) flag = 1; if (flag) y[t] = 1;", 64, {"error"}),
        ("s[t] = 0; atomicAdd((int*)&s[63 - t], 1);", 64, {"error"}),
        ("for (int d = n; d; d /= 2) if (t < d && s[t + d] > s[t]) s[t] = s[t + d];", 128, {"error"}),
        ("s[t] = t + 1; int at = 0; while (s[at] < 40) ++at; y[t] = at;", 64, {"error"}),
        ("if (t == 63) { s[0] = 5; flag = 1; } if (t == 0) { while (!flag) {} y[0] = s[0]; }", 64, {"error"}),
        (LAST_WARP.replace("SYNC", ""), 64, {"warning"}),
        (LAST_WARP.replace("SYNC", "__syncwarp()"), 64, set()),
        ("if (t == 63) { s[0] = 5; __threadfence(); flag = 1; } if (!t) { while (!flag) {} y[0] = s[0]; }", 64, set()),
        ("if (t == 0) flag = 7; if (t == 63) { int v = flag; while (!v) v = flag; y[0] = v; flag = 0; }", 64, set()),
        (
            "if (t % 32 == 0) { while (atomicCAS((int*)&flag, 0, 1)) {} s[0] += 1; __threadfence(); flag = 0; }",
            128,
            set(),
        ),
        ("if (t % 32 == 0) { while (flag != t / 32) {} flag = flag + 1; }", 128, set()),
        ("if (t % 32 == 0) { while (flag != t / 32) {} flag = t / 32 + 1; }", 128, set()),
        ("if (t > *(volatile int*)y) atomicMax(y, t);", 64, set()),
    ],
)
def test_volatile_is_excused_only_for_a_signal(body, block, severities):
    source = f"""__global__ void k(int* y, int n) {{
      __shared__ volatile int s[128], flag; int t = threadIdx.x; {START}
      {body} }}"""
    run = wb.launch(source, grid=1, block=block, args=[np.zeros(128, "int32"), 64], device="cpu")
    assert {each.severity for each in run.findings if each.kind == "race"} == severities
    assert run.ok == ("error" not in severities)


@pytest.mark.parametrize("name", sampled(WITH_BARRIERS, lambda name: None))
def test_volatile_in_place_of_barriers_scores_nothing(name):
    source = find_assignment(name).files["solution.cu"].replace("__syncthreads()", "")
    source = re.sub(
        r"atomicAdd\(&(\w+)\[", r"atomicAdd((int*)&\1[", source.replace("__shared__", "__shared__ volatile")
    )
    with pytest.raises(AssertionError, match=r"scores 0 .*race"):
        wb.check(name, source, seed=1)
