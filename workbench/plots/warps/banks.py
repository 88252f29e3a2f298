"""One warp's lanes over the banks of shared memory."""

from collections import defaultdict

import numpy as np
from matplotlib.patches import Patch

from workbench.analysis.memory_requests import find_request, find_traffic
from workbench.core.card import BANK_BYTES, BANKS
from workbench.core.result import Run
from workbench.plots.marks import draw_boxes, draw_label
from workbench.plots.palette import BLUE, INK, PALE_BLUE, PALE_RED, VERMILION
from workbench.plots.style import Picture, add_key, counted, picture, without_frame


def banks(
    run: Run,
    line: int | None = None,
    *,
    buffer: str | None = None,
    verb: str | None = None,
    block: int | None = None,
    warp: int | None = None,
    iteration: int | None = None,
) -> Picture:
    """Draw a warp's lanes over the banks, for the matching access that wastes most."""
    request, which = find_request(find_traffic(run, "shared", line, buffer, verb), block, warp, iteration)
    turns, unhindered = request.wavefronts()
    ideal = len(unhindered)
    count, span = int(turns.max()) + 1, max(1, request.width // BANK_BYTES)
    cells: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for lane, turn, offset in zip(request.lanes, turns, request.offsets + request.base_address, strict=True):
        cells[int(offset // BANK_BYTES % BANKS), int(turn)].append(int(lane))
    verdict = (
        f" where {ideal} would do: lanes ask one bank for different words" if count > ideal else ", with no conflict"
    )
    detail = f"{which} A bank serves one word in each wavefront; lanes that want the same word share it."
    headline = counted(count, "wavefront") + verdict
    if request.site.verb == "updates":
        headline = (
            f"Atomics on one bank take turns: at least {count}" if count > ideal else "No two atomics meet in a bank"
        )
        detail = f"{which} A float's atomic is a loop, and takes longer still."
    figure, axes = picture(headline, detail, height=1.55 + max(0.5, min(0.3 * count, 1.2 + 0.085 * count)))
    draw_boxes(axes, np.arange(BANKS) - 0.5, -0.5, 1, count, facecolor="#f1f3f5", edgecolor="white")
    bank, turn = np.array(list(cells)).T
    waits = ~np.isin(turn, unhindered)
    for chosen, face, edge in ((~waits, PALE_BLUE, BLUE), (waits, PALE_RED, VERMILION)):
        draw_boxes(
            axes,
            bank[chosen] - 0.45,
            turn[chosen] - 0.44,
            span - 0.1,
            0.88,
            facecolor=face,
            edgecolor=edge,
            linewidth=0.7,
        )
    for (first, row), lanes in cells.items():
        label = str(lanes[0]) if len(lanes) == 1 else f"{lanes[0]}+"
        draw_label(axes, first + (span - 1) / 2, row, label, INK, 6.5 if count > 16 or len(label) > 2 * span else 8.5)
    axes.set(
        xlim=(-0.5, BANKS - 0.5), ylim=(count - 0.5, -0.5), xticks=[*range(0, BANKS, 4), BANKS - 1], ylabel="wavefront"
    )
    axes.set_xlabel(f"bank: (byte / {BANK_BYTES}) mod {BANKS}. Each box has its lane; + marks a shared word")
    rows = range(0, count, -(-count // 8))
    axes.set_yticks(rows, [str(each + 1) for each in rows])
    without_frame(axes)
    served = Patch(facecolor=PALE_BLUE, edgecolor=BLUE, label="served at once")
    held = Patch(facecolor=PALE_RED, edgecolor=VERMILION, label="waits for its bank")
    add_key(figure, [served, held])
    return figure
