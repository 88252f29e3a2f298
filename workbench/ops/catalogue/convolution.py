"""conv2d and its gradients, on NCHW images."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np

from workbench.core.card import H100, HOPPER, Card
from workbench.core.operation import Launch, Operation, Parameter, Values, Variant
from workbench.ops.catalogue import windows
from workbench.ops.catalogue.parts import BLOCK_SIZE, by_work, ceil_div, even_share, rung, summing
from workbench.ops.catalogue.tensor_tiles import TENSOR_CORES, suits_tensor_tiles, tiling, waves
from workbench.ops.catalogue.warpgroup_tiles import WARPGROUPS
from workbench.ops.values import Unwritten, empty
from workbench.system.folders import KERNELS

_MOST_LAUNCHED_IMAGES = 1024
_BAND_FLOATS = 2048
_BLOCKS_TO_FILL_A_CARD = 1024
_PANEL_FLOATS, _FILLING_TILES = 4096, 100
# On an H100, by the number of warpgroups that multiply.
_STEP_US = {2: 0.85, 3: 1.1}


@dataclass(frozen=True)
class _Conv:
    """The struct of common/conv.cuh, and then the parameters."""

    batch: int
    channels: int
    filters: int
    height: int
    width: int
    size: int
    stride: int
    pad: int
    out_height: int
    out_width: int
    block_size: int
    block_tile: int

    @property
    def pixels(self) -> int:
        return self.out_height * self.out_width

    @property
    def window(self) -> int:
        return self.channels * self.size**2

    @property
    def struct(self) -> np.void:
        return np.void(np.array(astuple(self)[:-2], np.int64).astype(np.int32).tobytes())

    def launch(self, args: dict[str, Any] | None = None, **geometry: Any) -> Launch:
        geometry.setdefault("block", self.block_size)
        return Launch(args={"s": self.struct, **(args or {})}, **geometry)

    def product(self, kernel: str, rows: int, cols: int, args: dict[str, Any], slices: int = 1) -> Launch:
        """A launch of common/tiled_product.cuh."""
        grid = ceil_div(cols, self.block_tile), ceil_div(rows, self.block_tile), slices
        return self.launch(args, kernel=kernel, grid=grid, block=(self.block_tile // 4) ** 2)

    def columns(self) -> Unwritten:
        return empty((self.window, self.batch * self.pixels))

    def unfold(self, columns: Unwritten) -> Launch:
        return self.launch({"columns": columns}, kernel="unfold", threads=self.window * self.batch * self.pixels)


def _of_conv(plan: Callable[[_Conv], Any]) -> Callable[..., Any]:
    return lambda **known: plan(_Conv(*(known[each.name] for each in fields(_Conv))))


def _rung(file: str, summary: str, plan: Callable[[_Conv], Launch | list[Launch]], **more: Any) -> Variant:
    return rung(file, summary, _of_conv(plan), **more)


def _atomics(s: _Conv, streams: bool = False) -> list[Launch]:
    block = s.size, s.size, max(1, min(s.channels, 64, 1024 // s.size**2))
    return [
        s.launch({"image": image}, stream=image + 1 if streams else 0, **geometry)
        for image in range(min(s.batch, _MOST_LAUNCHED_IMAGES))
        for geometry in (
            {"kernel": "clear", "threads": s.filters * s.pixels, "block": 256},
            {"kernel": "conv2d", "grid": (s.pixels, s.filters), "block": block},
        )
    ]


def _too_many_launches(batch: int) -> str | None:
    return (
        f"needs a batch of at most {_MOST_LAUNCHED_IMAGES:,}, having a launch per image"
        if batch > _MOST_LAUNCHED_IMAGES
        else None
    )


def _not_fully_connected(height: int, width: int, size: int, pad: int) -> str | None:
    if pad:
        return "needs padding 0"
    return None if height == width == size else "needs a filter as large as the image"


def _block_per_plane(s: _Conv) -> list[Launch]:
    slices = empty((s.channels, s.batch * s.filters * s.pixels))
    return [s.launch({"slices": slices}, grid=s.batch * s.channels), summing(slices, "y")]


def _im2col(s: _Conv) -> list[Launch]:
    columns = s.columns()
    return [s.unfold(columns), s.product("conv2d", s.filters, s.batch * s.pixels, {"columns": columns})]


def _tensor_cores(card: Card, **known: int) -> list[Launch]:
    s: _Conv = _of_conv(lambda s: s)(**known)
    cols = s.batch * s.pixels
    chosen = tiling(card, s.filters, cols, s.window, terms_down=True)
    return chosen.launches("conv2d", "y", s.filters * cols, {"s": s.struct})


def _pixel_tiles(s: _Conv, groups: int) -> int:
    return ceil_div(s.batch * s.pixels, 64 * groups) * ceil_div(s.filters, 64)


def _warpgroups(s: _Conv) -> list[Launch]:
    groups = min(_STEP_US, key=lambda each: waves(_pixel_tiles(s, each)) * _STEP_US[each])
    steps, tiles = ceil_div(s.channels, 32) * s.size**2, _pixel_tiles(s, groups)
    count, blocks = steps * ceil_div(s.filters, 64), even_share(tiles, H100.multiprocessors)
    args = {"panels": empty((count, _PANEL_FLOATS)), "steps": steps, "tiles": tiles}
    return [
        s.launch(args, kernel="make_panels", grid=count, block=(64, 8)),
        s.launch(args, kernel=f"conv2d<{groups}>", grid=blocks, block=128 * groups + 128, shared=24 * _PANEL_FLOATS),
    ]


def _input_grad_cached(s: _Conv) -> Launch:
    grid = s.batch * s.channels, ceil_div(s.height * s.width, s.block_size)
    return s.launch(grid=grid, shared=4 * s.filters * s.size**2)


def _input_grad_im2col(s: _Conv) -> list[Launch]:
    args = {"columns": s.columns()}
    return [
        s.product("column_grad", s.window, s.batch * s.pixels, args),
        s.launch(args, kernel="fold", threads=s.batch * s.channels * s.height * s.width),
    ]


def _weight_grad_cached(s: _Conv) -> Launch:
    padded = s.width + 2 * s.pad
    band = max(1, min(s.out_height, _BAND_FLOATS // (padded * s.stride)))
    floats = s.size**2 + band * s.out_width + ((band - 1) * s.stride + s.size) * padded
    return s.launch({"band": band}, grid=s.filters * s.channels, shared=4 * floats)


def _weight_grad_im2col(s: _Conv) -> list[Launch]:
    columns, terms = s.columns(), s.batch * s.pixels
    tiles = ceil_div(s.filters, s.block_tile) * ceil_div(s.window, s.block_tile)
    share = max(256, 16 * ceil_div(terms * tiles, 16 * _BLOCKS_TO_FILL_A_CARD))
    slices = empty((ceil_div(terms, share), s.filters * s.window))
    args = {"columns": columns, "slices": slices, "share": share}
    return [
        s.unfold(columns),
        s.product("weight_grad", s.filters, s.window, args, slices.shape[0]),
        summing(slices, "dw"),
    ]


def _auto(s: _Conv, card: Card) -> tuple[str, str]:
    if not _not_fully_connected(s.height, s.width, s.size, s.pad) and (s.batch < 16 or not suits_tensor_tiles(card)):
        return "fully_connected", "the filter covers the whole image"
    if card.capability == HOPPER and min(s.channels, s.filters) >= 32 and _pixel_tiles(s, 2) >= _FILLING_TILES:
        return "warpgroups", "there are channels enough to fill its steps, and pixels enough to fill the card"
    if suits_tensor_tiles(card) and s.filters >= 16 and s.batch * s.filters * s.pixels * s.window >= 1 << 24:
        return "tensor_cores", "there is work enough to fill their pipeline"
    if s.filters < 16 or s.batch * s.filters * s.pixels < 50_000:
        return "thread_per_output", "there are too few outputs to fill the card with tiles"
    if s.filters > s.block_tile:
        return "im2col", "several rows of tiles reuse each window, which pays for copying it"
    return "implicit_gemm", "one row of tiles uses each window once, so a copy would be wasted"


def _layer(*sizes: int) -> Values:
    return {each.name: size for each, size in zip(fields(_Conv), sizes, strict=False)}


_X, _W = ("batch", "channels", "height", "width"), ("filters", "channels", "size", "size")
_Y = "batch", "filters", "out_height", "out_width"
_FLOPS = _of_conv(lambda s: 2 * s.batch * s.filters * s.pixels * s.window)
_SMALL = _layer(2, 3, 8, 12, 16, 3, 1, 1)
_COMMON: dict[str, Any] = {
    "sizes": _SMALL,
    "may_be_zero": ("pad",),
    "parameters": {"block_size": BLOCK_SIZE, "block_tile": Parameter(64, (32, 64, 128))},
    "derived": {
        "out_height": lambda height, size, stride, pad: (height + 2 * pad - size) // stride + 1,
        "out_width": lambda width, size, stride, pad: (width + 2 * pad - size) // stride + 1,
    },
    "flops": _FLOPS,
    "presets": {
        "12 × 16, 3 → 8: for a laptop": _SMALL,
        "1 × 1, 2 → 2: the XOR layer": _layer(4, 2, 2, 1, 1, 1, 1, 0),
        "conv1: 224 × 224, 64 → 64": _layer(1, 64, 64, 224, 224, 3, 1, 1),
        "conv1, batch 16": _layer(16, 64, 64, 224, 224, 3, 1, 1),
        "conv2: 14 × 14, 512 → 512": _layer(1, 512, 512, 14, 14, 3, 1, 1),
        "conv2, batch 16": _layer(16, 512, 512, 14, 14, 3, 1, 1),
        "7 × 7, 512 → 256: a classifier": _layer(16, 512, 256, 7, 7, 7, 1, 0),
    },
}

OPERATIONS = (
    Operation(
        "conv2d",
        formula="y[n, f, r, c] = Σ x[n, ch, r·stride − pad + i, c·stride − pad + j] w[f, ch, i, j]",
        _library=lambda torch, x, w, stride, pad: torch.conv2d(x, w, None, stride, pad),
        inputs={"x": _X, "w": _W},
        outputs={"y": _Y},
        reference=windows.forward,
        terms=lambda channels, size: channels * size**2,
        variants=(
            _rung("conv2d/atomics", "A thread per product, added atomically.", _atomics, refuse=_too_many_launches),
            Variant(
                "atomics_streams",
                KERNELS / "conv2d/atomics.cu",
                _of_conv(lambda s: _atomics(s, streams=True)),
                summary="The same, with a stream per image.",
                refuse=_too_many_launches,
            ),
            _rung(
                "conv2d/thread_per_output",
                "One thread per output.",
                lambda s: s.launch(threads=s.batch * s.filters * s.pixels),
            ),
            _rung(
                "conv2d/block_per_filter",
                "A block per filter, looping over the batch.",
                lambda s: s.launch(grid=s.filters),
            ),
            _rung(
                "conv2d/cached_filter",
                "A block per image and filter, with the filter in shared memory.",
                lambda s: s.launch(grid=s.batch * s.filters, shared=4 * s.window),
            ),
            _rung(
                "conv2d/cached_plane",
                "The same, one plane of the filter at a time.",
                lambda s: s.launch(grid=s.batch * s.filters, shared=4 * s.size**2),
            ),
            _rung(
                "conv2d/fully_connected",
                "A dot product, where the filter covers the image.",
                lambda s: s.launch(threads=32 * s.batch * s.filters),
                refuse=_not_fully_connected,
            ),
            _rung("conv2d/block_per_plane", "A block per input plane, then a sum over channels.", _block_per_plane),
            _rung("conv2d/im2col", "The windows copied into columns, then a matrix product.", _im2col),
            _rung(
                "conv2d/implicit_gemm",
                "The matrix product, with no copy.",
                lambda s: s.product("conv2d", s.filters, s.batch * s.pixels, {}),
            ),
            rung("conv2d/tensor_cores", "The implicit product on tensor cores.", _tensor_cores, **TENSOR_CORES),
            _rung("conv2d/warpgroups", "Hopper's wgmma, with the windows in registers.", _warpgroups, **WARPGROUPS),
        ),
        auto=lambda card, **known: _of_conv(lambda s: _auto(s, card))(**known),
        **_COMMON,
    ),
    Operation(
        "conv2d_input_grad",
        formula="dx, from dy and w",
        _library=lambda torch, w, dy, batch, channels, height, width, stride, pad: torch.nn.grad.conv2d_input(
            (batch, channels, height, width), w, dy, stride, pad
        ),
        inputs={"dy": _Y, "w": _W},
        outputs={"dx": _X},
        reference=windows.input_grad,
        terms=lambda filters, size: filters * size**2,
        auto=by_work(_FLOPS, "plain", "im2col", threshold=1 << 22),
        variants=(
            _rung(
                "conv2d_input_grad/plain",
                "One thread per input.",
                lambda s: s.launch(threads=s.batch * s.channels * s.height * s.width),
            ),
            _rung("conv2d_input_grad/cached", "A channel's weights in shared memory.", _input_grad_cached),
            _rung("conv2d_input_grad/im2col", "A matrix product, folded back into images.", _input_grad_im2col),
        ),
        **_COMMON,
    ),
    Operation(
        "conv2d_weight_grad",
        formula="dw, from dy and x",
        _library=lambda torch, x, dy, filters, channels, size, stride, pad: torch.nn.grad.conv2d_weight(
            x, (filters, channels, size, size), dy, stride, pad
        ),
        inputs={"dy": _Y, "x": _X},
        outputs={"dw": _W},
        reference=windows.weight_grad,
        terms=lambda batch, out_height, out_width: batch * out_height * out_width,
        auto=by_work(_FLOPS, "cached", "im2col", threshold=1 << 22),
        variants=(
            _rung(
                "conv2d_weight_grad/plain", "One thread per weight.", lambda s: s.launch(threads=s.filters * s.window)
            ),
            _rung("conv2d_weight_grad/cached", "Bands of dy and x in shared memory.", _weight_grad_cached),
            _rung("conv2d_weight_grad/im2col", "A matrix product with the unfolded windows.", _weight_grad_im2col),
        ),
        **_COMMON,
    ),
)
