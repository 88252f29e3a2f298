"""Which threads touch which elements of a buffer, and which touch none."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.lib.stride_tricks import sliding_window_view

from workbench.analysis.memory_requests import traffic_in
from workbench.core.card import WARP
from workbench.core.job import Array, Dim3, spelled, unflattened
from workbench.core.result import Run
from workbench.core.trace import TracedLaunch
from workbench.plots.marks import draw_boxes, draw_label, draw_mask, outline_cells
from workbench.plots.palette import GREY, INK, PALE
from workbench.plots.style import Picture, add_key, counted, grid_picture, offer_choice, without_frame

# A block's colour, in two shades for its even and odd warps.
_SHADES = ["#9ecae8", "#cfe6f5", "#f3c566", "#f9e3b3", "#7fd0b8", "#c3e9dd", "#e2b3cd", "#f1d9e6"]
_COLOURS = ListedColormap(_SHADES)
_MOST_ROWS, _MOST_COLUMNS, _MOST_BLOCKS = 64, 128, 12
_MOST_NUMBERED_COLUMNS, _MOST_NUMBERED_ROWS = 24, 16
_WINDOW_INCHES, _LABEL_INCHES = 6.6, (0.1, 0.7)

Index = int | tuple[int, ...] | None
"""Flat, or (x, y, z) as a finding has it."""


@dataclass(frozen=True, eq=False)
class BufferAccesses:
    """An entry for each element that each traced access covers, in the order in which they ran."""

    launch: TracedLaunch
    verb: str
    buffer: str
    blocks: Array
    threads: Array
    elements: Array
    is_cut_short: bool

    @functools.cached_property
    def busy(self) -> Array:
        """The threads that touch the buffer, even after the trace was cut, numbered through the grid."""
        return self.launch.threads_at(p for p in self.launch.touched if p[1:] == (self.verb, "global", self.buffer))

    def chosen(self, block: Index, thread: Index) -> tuple[int, int]:
        """The block and thread to mark: by default, the first that touches the buffer."""
        block, thread = _flat(block, self.launch.grid), _flat(thread, self.launch.block)
        launch, block = self.launch, int(self.blocks.min()) if block is None else block
        if block not in launch.blocks or not 0 <= (thread or 0) < launch.threads_per_block:
            traced = ", ".join(map(str, sorted(launch.blocks)[:20]))
            raise ValueError(
                f"thread must be under {launch.threads_per_block}, and block one of those traced: {traced}."
            )
        return block, int(min(self.threads[self.blocks == block], default=0)) if thread is None else thread


def _flat(index: Index, sizes: Dim3) -> int | None:
    if index is None or isinstance(index, int | np.integer):
        return index
    x, y, z, *_ = *index, 0, 0
    return x + sizes[0] * (y + sizes[1] * z)


def uses_in(run: Run) -> list[tuple[str, str]]:
    """The traced verbs and global buffers, the last write first."""
    places = [each.site for each in traffic_in(run, "global")]
    writes = [each for each in reversed(places) if each.verb != "reads"]
    own_first = sorted(writes, key=lambda each: each.line is None)
    return list(dict.fromkeys((each.verb, each.buffer) for each in own_first + places))


def accesses_to(run: Run, buffer: str | None, verb: str | None) -> BufferAccesses:
    uses = uses_in(run)
    use = next((each for each in uses if verb in (None, each[0]) and buffer in (None, each[1])), None)
    if use is None:
        choices = f" like that. The choices are: {', '.join(map(' '.join, uses))}" if uses else ""
        raise ValueError(f"This run has no traced access to global memory{choices}.")
    launch = next(each.launch for each in traffic_in(run, "global") if (each.site.verb, each.site.buffer) == use)
    accesses = [each for each in launch.accesses if each.site[1:] == (use[0], "global", use[1])]
    itemsize, columns = launch.buffers[use[1]].itemsize or accesses[0].width, []
    for each in accesses:
        covered = np.arange(max(1, each.width // itemsize))
        elements = (each.offsets[:, None] // itemsize + covered).ravel()
        columns.append((each.blocks.repeat(len(covered)), each.threads.astype(np.int64).repeat(len(covered)), elements))
    blocks, threads, elements = map(np.concatenate, zip(*columns, strict=True))
    return BufferAccesses(
        launch, *use, blocks, threads, elements, any(each.site in launch.cut_short for each in accesses)
    )


def threads(
    run: Run, buffer: str | None = None, *, verb: str | None = None, block: Index = None, thread: Index = None
) -> Picture:
    """Draw who touches which element, with one thread's marked: by default, for the kernel's last write."""
    touches = accesses_to(run, buffer, verb)
    launch, per_block = touches.launch, touches.launch.threads_per_block
    block, thread = touches.chosen(block, thread)
    own = np.unique(touches.elements[(touches.blocks == block) & (touches.threads == thread)])
    traced, busy = len(launch.blocks) * per_block, len(touches.busy)
    verb, name, blocks = touches.verb.removesuffix("s"), touches.buffer, math.prod(launch.grid)
    working = launch.threads_at(launch.touched)
    headline = f"{busy:,} of {counted(traced, 'thread')} {touches.verb if busy == 1 else verb} {name}"
    headline += f"; {traced - len(working):,} sit idle" * (len(working) < traced)
    headline += f" (in {len(launch.blocks)} traced blocks of {blocks:,})" * (len(launch.blocks) < blocks)
    who = f"Thread {spelled(unflattened(thread, launch.block), launch.block)} "
    who += f"of block {spelled(unflattened(block, launch.grid), launch.grid)}"
    listed = ", ".join(f"{name}[{each}]" for each in own[:4]) + f" and {len(own) - 4:,} more" * (len(own) > 4)
    untraced = f"{name} in later rounds" if block * per_block + thread in touches.busy else f"none of {name}"
    detail = f"{who} {touches.verb} {listed or untraced}.{launch.caveat}"
    detail += " Elements are shown only for each loop's first rounds." * touches.is_cut_short
    detail += " Blank elements belong to no traced thread." * (len(launch.blocks) < blocks)
    shown = _nearest(sorted(launch.blocks), block)
    window = _Window(touches, own)
    heights = [0.25 + 0.16 * len(shown), window.inches]
    figure, (above, below) = grid_picture(headline, detail, 2.0 + sum(heights), 2, 1, height_ratios=heights)
    _draw_threads(above, touches, shown, block, thread, working)
    offer_choice(figure, above, lambda x, y: {"block": shown[round(y)], "thread": round(x)})
    first = window.draw(below, own)
    offer_choice(figure, below, lambda x, y: first.get(round(y) * window.width + round(x)))
    key = [
        Patch(color=_SHADES[0], label="a colour per block"),
        Patch(color=PALE, label="busy elsewhere"),
        Patch(facecolor="white", edgecolor=GREY, hatch="////", label="idle: no access"),
        Line2D([], [], color=INK, marker="s", markerfacecolor="none", linestyle="", label="the chosen thread"),
    ]
    add_key(figure, key)
    return figure


def _nearest(blocks: list[int], chosen: int) -> list[int]:
    """The chosen block's neighbours, and the last block, which is where threads are idle."""
    start = max(0, min(blocks.index(chosen) - _MOST_BLOCKS // 2, len(blocks) - _MOST_BLOCKS))
    return sorted({*blocks[start : start + _MOST_BLOCKS - 1], chosen, blocks[-1]})


def _shade(blocks: Array, threads: Array) -> Array:
    # Adding the quotient keeps the blocks of a grid four wide from making stripes of one colour.
    return np.asarray((blocks + blocks // 4) % 4 * 2 + threads // WARP % 2)


def _draw_threads(
    axes: Axes, touches: BufferAccesses, shown: list[int], block: int, thread: int, working: Array
) -> None:
    count = touches.launch.threads_per_block
    numbers = np.array(shown)[:, None] * count + np.arange(count)
    shades = np.where(np.isin(numbers, touches.busy), _shade(*np.divmod(numbers, count)), np.nan)
    draw_boxes(
        axes, -0.5, -0.5, count, len(shown), facecolor="white", edgecolor=GREY, hatch="////", linewidth=0, zorder=0
    )
    axes.imshow(shades, cmap=_COLOURS, vmin=-0.5, vmax=7.5, aspect="auto", interpolation="nearest", zorder=1)
    elsewhere = np.isin(numbers, working) & np.isnan(shades)
    draw_mask(axes, elsewhere, PALE)
    axes.hlines(np.arange(1, len(shown)) - 0.5, -0.5, count - 0.5, color="white", linewidth=1.5)
    outline_cells(axes, thread, shown.index(block), linewidth=1.6)
    axes.set_yticks(range(len(shown)), [f"block {each:,}" for each in shown], size=9)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 3.2, 4, 6.4, 8], min_n_ticks=1))
    axes.set_xlabel("thread in its block")
    without_frame(axes)


class _Window:
    """The part of a buffer that is drawn. A flat buffer is wrapped into rows."""

    def __init__(self, touches: BufferAccesses, own: Array) -> None:
        self._touches, shape = touches, touches.launch.buffers[touches.buffer].shape
        self.length = max(math.prod(shape), int(touches.elements.max()) + 1)
        self.is_flat = len(shape) < 2
        self.width = (
            shape[-1]
            if not self.is_flat
            else min(self.length, 16 if self.length <= 256 else 64 if self.length <= 2048 else 128)
        )
        height = -(-self.length // self.width)
        self.rows, self.cols = min(height, _MOST_ROWS), min(self.width, _MOST_COLUMNS)
        row, col = divmod(int(own[0] if len(own) else touches.elements.min()), self.width)
        if self.cols < self.width:
            # With few blocks traced, much of a wide window would be empty.
            reach = (
                int((touches.elements[abs(touches.elements // self.width - row) < self.rows] % self.width).max()) + 1
            )
            self.cols = min(self.cols, max(32, 16 * -(-reach // 16)))
        self.top = min(row // self.rows * self.rows, height - self.rows)
        self.left = min(col // self.cols * self.cols, self.width - self.cols)
        self.inches = min(3.2, max(0.45, _WINDOW_INCHES * self.rows / self.cols, 0.07 * self.rows))
        self._is_whole = (self.rows, self.cols) == (height, self.width)

    def _inside(self, elements: Array) -> Array:
        row, col = np.divmod(elements, self.width)
        return np.asarray(
            (row >= self.top) & (row < self.top + self.rows) & (col >= self.left) & (col < self.left + self.cols)
        )

    def draw(self, axes: Axes, own: Array) -> dict[int, dict[str, int]]:
        """Draw the elements, and give the first thread to touch each."""
        touches = self._touches
        elements, first = np.unique(touches.elements, return_index=True)
        elements, first = elements[self._inside(elements)], first[self._inside(elements)]
        blocks, threads, (row, col) = touches.blocks[first], touches.threads[first], np.divmod(elements, self.width)
        shades = np.full((self.rows, self.cols), np.nan)
        shades[row - self.top, col - self.left] = _shade(blocks, threads)
        extent = self.left - 0.5, self.left + self.cols - 0.5, self.top + self.rows - 0.5, self.top - 0.5
        axes.imshow(shades, cmap=_COLOURS, vmin=-0.5, vmax=7.5, extent=extent, aspect="auto", interpolation="nearest")
        if self.cols <= _MOST_NUMBERED_COLUMNS and self.rows <= _MOST_NUMBERED_ROWS:
            draw_boxes(axes, col - 0.5, row - 0.5, 1, 1, facecolor="none", edgecolor="white")
            for x, y, thread in zip(col, row, threads, strict=True):
                draw_label(axes, x, y, str(thread), INK, 8)
        else:
            self._name_blocks(axes, blocks, row, col)
        row, col = np.divmod(own[self._inside(own)], self.width)
        outline_cells(axes, col, row, linewidth=1.4, gid="chosen")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 4, 8], min_n_ticks=1))
        part = touches.buffer if self._is_whole else f"{touches.buffer} (a part)"
        across = f"{part}, in rows of {counted(self.width, 'element')}" if self.is_flat else f"column of {part}"
        axes.set_xlabel(f"{across}; each is coloured by the first thread to touch it", parse_math=False)
        axes.set_ylabel("element" if self.is_flat else "row")
        if self.is_flat:
            axes.yaxis.set_major_formatter(lambda y, _: f"{y * self.width:,.0f}")
        axes.spines[:].set(visible=True, color=GREY, linewidth=0.6)
        owners = zip(elements.tolist(), blocks.tolist(), threads.tolist(), strict=True)
        return {element: {"block": block, "thread": thread} for element, block, thread in owners}

    def _name_blocks(self, axes: Axes, blocks: Array, row: Array, col: Array) -> None:
        """Write each block's name in the middle of its elements, if they leave room."""
        owners = np.full((self.rows, self.cols), -1)
        owners[row - self.top, col - self.left] = blocks
        high = max(1, round(_LABEL_INCHES[0] * self.rows / self.inches))
        wide = max(1, round(_LABEL_INCHES[1] * self.cols / _WINDOW_INCHES))
        boxes = sliding_window_view(owners, (high, wide))
        sole_owners = np.where(boxes.min(axis=(2, 3)) == boxes.max(axis=(2, 3)), boxes[:, :, 0, 0], -1)
        placed: list[Array] = []
        for block in np.unique(sole_owners[sole_owners >= 0]):
            corners = np.argwhere(sole_owners == block)
            corners = corners[np.argsort(np.abs(corners - np.median(corners, axis=0)).sum(axis=1), kind="stable")]
            for other in placed:
                corners = corners[(np.abs(corners - other) >= (2 * high, wide)).any(axis=1)]
            if len(corners):
                placed.append(corners[0])
                y, x = corners[0] + (self.top + (high - 1) / 2, self.left + (wide - 1) / 2)
                draw_label(axes, x, y, f"block {block:,}", INK, 9)
