"""One warp's lanes over the sectors that its request touches."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from workbench.analysis.memory_requests import find_request, find_traffic
from workbench.core.card import SECTOR_BYTES, WARP
from workbench.core.result import Run
from workbench.plots.marks import draw_boxes, draw_label
from workbench.plots.palette import BLUE, GREY, INK, PALE, PALE_BLUE, PALE_RED, VERMILION
from workbench.plots.style import Picture, add_key, counted, picture, without_frame

_FEWEST_SLOTS, _MOST_LABELS, _GAP = 4, 8, 0.3


def coalescing(
    run: Run,
    line: int | None = None,
    *,
    buffer: str | None = None,
    verb: str | None = None,
    block: int | None = None,
    warp: int | None = None,
    iteration: int | None = None,
) -> Picture:
    """Draw a warp's lanes over the sectors, for the matching access that wastes most."""
    request, which = find_request(find_traffic(run, "global", line, buffer, verb), block, warp, iteration)
    sectors, own = np.unique(request.sectors, return_inverse=True)
    count, ideal, used = len(sectors), request.ideal_sectors, request.bytes_used
    verdict = f"where {ideal} would do" if count > ideal else "the fewest possible"
    headline = f"{counted(count, 'sector')}, {verdict}: {used:,} of {count * SECTOR_BYTES:,} bytes are used"
    if request.site.verb == "updates" and request.longest_queue > 1:
        headline = f"{request.longest_queue} lanes update one address, and must take turns"
    apart = f" Neighbouring lanes are {counted(request.stride, 'byte')} apart." if len(request.lanes) > 1 else ""
    figure, axes = picture(headline, f"{which}{apart}", height=2.9)

    # Sectors that are not neighbours in memory are drawn with a gap between them.
    lefts = np.arange(count) + _GAP * np.concatenate([[0], np.cumsum(np.diff(sectors) > 1)])
    scale = WARP / max(lefts[-1] + 1, _FEWEST_SLOTS)
    lefts = lefts * scale + (WARP - (lefts[-1] + 1) * scale) / 2
    starts = lefts[own] + (request.offsets + request.base_address) % SECTOR_BYTES * scale / SECTOR_BYTES
    width = request.width * scale / SECTOR_BYTES
    draw_boxes(axes, lefts, 0, scale, 1, facecolor=PALE_RED, edgecolor=VERMILION, hatch="////", linewidth=0)
    draw_boxes(axes, starts, 0, width, 1, facecolor=BLUE, edgecolor="white", linewidth=0.4 * (count <= 16), gid="used")
    draw_boxes(
        axes, lefts, 0, scale, 1, facecolor="none", edgecolor=INK, linewidth=1.1 if count <= 16 else 0.4, gid="sectors"
    )
    active = np.isin(np.arange(WARP), request.lanes)
    draw_boxes(axes, np.arange(WARP), 2.6, 1, 0.7, facecolor=np.where(active, PALE_BLUE, PALE), edgecolor="white")
    for lane in range(WARP):
        draw_label(axes, lane + 0.5, 2.95, str(lane) if active[lane] else "·", INK, 8)
    threads = [[(lane + 0.5, 2.6), (start + width / 2, 1)] for lane, start in zip(request.lanes, starts, strict=True)]
    axes.add_collection(LineCollection(threads, color=GREY, linewidth=0.7))
    step = -(-count // _MOST_LABELS)
    axes.set_xticks(lefts[::step], [f"{each * SECTOR_BYTES:,}" for each in sectors[::step]], ha="left")
    axes.set_yticks([0.5, 2.95], ["sectors", "lanes"])
    axes.set(xlim=(-0.1, WARP + 0.1), ylim=(-0.05, 3.35))
    axes.set_xlabel(
        f"byte of {request.site.buffer}; memory moves in whole {SECTOR_BYTES}-byte sectors", parse_math=False
    )
    without_frame(axes)
    axes.tick_params(axis="x", length=4)
    wasted = Patch(facecolor=PALE_RED, edgecolor=VERMILION, hatch="////", linewidth=0, label="moved, but not asked for")
    add_key(figure, [Patch(color=BLUE, label="asked for"), wasted])
    return figure
