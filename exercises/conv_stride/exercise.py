import numpy as np

import workbench as wb


def convolved(x: np.ndarray, w: np.ndarray, stride: int, pad: int) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, pad), w.shape)
    return (windows[::stride, ::stride] * w).sum(axis=(2, 3))


EXERCISE = wb.Exercise(
    "A convolution for any shape",
    "This kernel should convolve one `height` × `width` image `x` with one `size` × `size` filter `w`. Imagine "
    "the image with a border of `pad` zeros. The filter, not flipped, is laid on its top left corner and moved "
    "`stride` pixels at a time, across and down, for as long as it fits. Each position gives one element of `y`: "
    "the sum of each weight times the pixel under it. All arrays are row-major.\n\n"
    "It passed its author's test, a 14 × 14 image with a 3 × 3 filter, stride 1 and pad 1. Most other layers come "
    "out wrong. Fix it. There is more than one mistake.\n\n"
    "A block is 16 × 16 threads. The grid has just enough blocks to cover the columns of `y` along x and its rows "
    "along y.",
    hints=[
        "Which arguments could be left out, or swapped for one another, without changing the result of the "
        "author's test?",
        "With stride 2 and no padding, which pixel is under the filter's first weight for `y[0][1]`? Which does "
        "the kernel read?",
        "The window of output `row` starts at image row `row * stride - pad`, and likewise for columns. Then "
        "check how far apart the rows of `x` are.",
    ],
    sizes={"height": 20, "width": 37, "size": 3, "stride": 2, "pad": 1},
    may_be_zero=["pad"],
    derived={
        "out_height": lambda height, size, stride, pad: (height + 2 * pad - size) // stride + 1,
        "out_width": lambda width, size, stride, pad: (width + 2 * pad - size) // stride + 1,
    },
    inputs={"x": ("height", "width"), "w": ("size", "size")},
    outputs={"y": ("out_height", "out_width")},
    reference=convolved,
    terms=lambda size: size * size,
    launch=lambda out_height, out_width: wb.Launch(threads=(out_width, out_height), block=(16, 16)),
    shapes=[
        {"height": 3, "width": 3, "stride": 1},
        {"height": 5, "width": 5, "pad": 0},
        {"height": range(4, 7), "width": range(8, 12), "size": 2, "stride": 1},
        {"height": range(50, 60), "width": range(7, 12), "size": range(4, 6), "stride": 3, "pad": 2},
        {
            "height": range(31, 35),
            "width": range(35, 40),
            "size": range(33, 36),
            "stride": range(4, 7),
            "pad": range(3, 6),
        },
        {"height": range(261, 270), "width": range(270, 280), "size": 2, "stride": range(1, 3)},
        {"height": 2, "width": range(4201, 4300), "size": 2, "pad": 3},
    ],
    limits={"global_requests": 400},
)
