"""The 785 crash and its relatives, and a student's convolution."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.core.operation import Dispatch, Launch, Operand, Operation, Values, Variant, outputs_of
from workbench.course.bugs.bug import FAULT, Bug, Launcher, forms, like
from workbench.ops.catalogue import operations
from workbench.ops.choosing import find_variant
from workbench.ops.sources import text_of

_LINEAR, _CONV = operations["linear"], operations["conv2d"]


def _from_linear(variant: str, name: str | None = None, fault: str | None = None) -> Variant | Dispatch:
    """A rung of Linear as text, not as its file, so that a learner's draft does not mend the exhibit."""
    found = replace(find_variant(_LINEAR, variant), name=name or variant, fault=fault)
    return replace(found, source=text_of(found)) if isinstance(found, Variant) else found


def _linear(name: str, broken: str, fixed: str, shows: Values, hides: Values, *chosen: str) -> Operation:
    variants = [_from_linear(broken, "broken", FAULT), _from_linear(fixed, "fixed")]
    variants += [_from_linear(each, fault=find_variant(_LINEAR, each).fault) for each in chosen]
    return like(_LINEAR, name, variants, {"batch": 4, "inputs": 785, "outputs": 168, "pack_size": 4, **shows}, hides)


def _per_image(depth: int | None = None, times: int = 1, **s: int) -> list[Launch]:
    block = s["size"], s["size"], depth or max(1, min(s["channels"], 64, 1024 // s["size"] ** 2))
    grid = s["out_width"], s["out_height"], s["filters"]
    return [Launch(grid=grid, block=block, args={"image": image}) for image in range(s["batch"])] * times


def _conv(
    name: str,
    shows: Values,
    hides: Values,
    breaking: Mapping[str, str] | None = None,
    broken_launch: Launcher | None = None,
) -> Operation:
    sizes = {"batch": 1, "channels": 3, "filters": 2, "height": 8, "width": 8, "size": 3, "stride": 1, "pad": 1}
    variants = forms("bugs/student_conv", _per_image, breaking, broken_launch)
    return like(_CONV, name, variants, {**sizes, **shows}, hides, parameters={}, flops=None)


def _never_cleared() -> Operation:
    store = "y[(plane * out_height + row) * out_width + col]"
    variants = forms(
        "bugs/student_conv",
        lambda runs, **s: _per_image(times=runs, **s),
        {f"{store} = sum": f"atomicAdd(&{store}, sum)"},
    )
    base = _conv("output_never_cleared", {"runs": 2}, {"runs": 1})
    zeros: dict[str, Any] = {"y": Operand(outputs_of(base)["y"].shape, fill=lambda: 0)}
    return replace(base, variants=variants, sizes={**base.sizes, "runs": 1}, outputs=zeros)


BUGS = (
    Bug(
        "The 785 crash",
        'A layer of 785 inputs dies with "misaligned address". With 788 it works.',
        "A row of 785 floats is 4 bytes past a multiple of 16, so three rows in four start where no 16-byte load may.",
        "misaligned",
        _linear("rows_of_785", "packed", "peeled", {}, {"inputs": 788}),
    ),
    Bug(
        "The rule that never tested inputs",
        "785 → 164 works, 785 → 168 crashes, and 785 → 6,001 works again.",
        "The library chooses its packed kernel by the layer's size and its outputs, but it is inputs that must divide.",
        "misaligned",
        _linear(
            "untested_inputs",
            "dispatch_buggy",
            "dispatch_fixed",
            {},
            {"outputs": 164},
            "tiled",
            "register_tiled",
            "packed",
        ),
    ),
    Bug(
        "The fix that does nothing",
        "Each buffer's length was rounded up to a multiple of four, and it crashes just the same.",
        "A longer buffer moves no row. It is the stride between rows that has to be padded.",
        "misaligned",
        _linear("rounded_length", "buffer_rounded", "padded_rows", {}, {"inputs": 788}),
    ),
    Bug(
        "The pack that runs into the next row",
        "The crash has gone, but the network learns badly. There is no error.",
        "Only a pack's first element is checked, so a row's last pack takes values from the next row.",
        "mismatch",
        _linear(
            "pack_past_the_row",
            "buffer_rounded",
            "padded_rows",
            {"batch": 3, "inputs": 788, "outputs": 65, "pack_size": 8},
            {"inputs": 784},
        ),
    ),
    Bug(
        "The output with no batch axis",
        "One image is right. With two, the first has the second's answer and the rest is rubbish.",
        "The output's index leaves the image out, so all the images land on the first.",
        "mismatch",
        _conv(
            "no_batch_axis",
            {"batch": 2},
            {"batch": 1},
            {"int plane = image * filters + filter;": "int plane = filter;"},
        ),
    ),
    Bug(
        "The channels that were dropped",
        "64 channels work, and so do 512. A colour photograph gives zeros.",
        "The loop takes whole groups of 64 channels, and 3 / 64 is 0.",
        "mismatch",
        _conv("dropped_channels", {}, {"channels": 64}, {"channel < channels;": "channel < channels / 64 * 64;"}),
    ),
    Bug(
        "The fastest kernel of all",
        "A 5 × 5 filter takes no time whatever.",
        "5 × 5 × 64 is 1,600 threads, over the limit of 1,024. The launch failed, and nobody checked.",
        "launch",
        _conv(
            "too_many_threads", {"channels": 64, "size": 5}, {"size": 3}, broken_launch=lambda **s: _per_image(64, **s)
        ),
    ),
    Bug(
        "The output that was never cleared",
        "The first run is right. The second is exactly twice that.",
        "The kernel adds into its output, which still holds the last run's answer.",
        "mismatch",
        _never_cleared(),
    ),
    Bug(
        "The missing stride",
        "With stride 2 the output has the right size, but shows only the image's top left quarter.",
        "The stride sets the output's size, but was left out of the input's index.",
        "mismatch",
        _conv(
            "missing_stride",
            {"stride": 2},
            {"stride": 1},
            {"row * stride - pad + i, c = col * stride": "row - pad + i, c = col"},
        ),
    ),
    Bug(
        "Square images only",
        "Every test passed. The first real photograph came out sheared.",
        "The index steps down a row by the height, where it needs the width. The tests were all square.",
        "mismatch",
        _conv("square_only", {"width": 12}, {"width": 8}, {"r * width + c": "r * height + c"}),
    ),
)
