"""How many of a kernel's warps fit on a multiprocessor, and which resource decides it."""

from workbench.analysis.code import find_launch, real_card, resources_on
from workbench.compiler.front_end import front_end
from workbench.compiler.resources import Resources, target_for
from workbench.core.card import WARP
from workbench.core.job import Launch
from workbench.core.result import Run
from workbench.plots.palette import BLUE, GREY, INK, PALE_BLUE, VERMILION
from workbench.plots.style import Picture, counted, picture


def occupancy(run: Run, *, kernel: str | None = None) -> Picture:
    launch, card = find_launch(run, kernel), real_card(run)
    own = resources_on(card, launch)
    if any(each.kind == "launch" for each in run.findings):
        return _cannot_launch(launch, own)
    allowed, most = own.blocks_allowed, card.threads_per_multiprocessor // WARP
    fewest = min(allowed.values())
    limits = [name for name, blocks in allowed.items() if blocks == fewest]
    headline = f"Occupancy can reach {own.occupancy:.0%}"
    if own.registers is None and own.occupancy == 1:
        headline += ", if its registers allow that"
    else:
        headline += ": no resource holds it back" if own.occupancy == 1 else f", limited by {' and '.join(limits)}"
    memory = (
        f"It spills {own.spilled_bytes:,} bytes a thread to local memory." if own.spilled_bytes else "Nothing spills."
    )
    if own.registers is None:
        memory = "It counts no registers or spills, so occupancy may be lower."
    if own.local_bytes and not own.spilled_bytes:
        memory += f" Its arrays take {own.local_bytes:,} bytes of local memory."
    waves = launch.blocks / max(1, fewest * card.multiprocessors)
    grid = f"fills {waves:.{0 if waves >= 0.01 else 1}%} of that" if waves < 1 else f"is {waves:,.1f} times that"
    detail = (
        f"{launch.kernel}, compiled by {front_end().name} for {target_for(card)}. {memory}\n"
        f"{card.name[0].upper()}{card.name[1:]} holds {card.multiprocessors} × {fewest} such blocks; "
        f"this grid of {launch.blocks:,} {grid}."
    )
    figure, axes = picture(headline, detail, height=2.7)
    labels = {
        "threads": f"{launch.threads_per_block:,} threads a block",
        "blocks": f"at most {card.blocks_per_multiprocessor} blocks",
        "registers": f"{own.registers} registers a thread",
        "shared memory": f"{own.shared_bytes:,} bytes of shared memory",
    }
    for position, (name, blocks) in enumerate(allowed.items()):
        warps, limiting = blocks * own.warps_per_block, name in limits and own.occupancy < 1
        axes.barh(position, min(warps, most), 0.7, facecolor=BLUE if limiting else PALE_BLUE, edgecolor=BLUE)
        text = f"{counted(blocks, 'block')}{': the limit' * limiting}" if warps <= most else "room for more"
        axes.text(
            min(warps, most) + most / 50,
            position,
            text,
            va="center",
            color=INK if limiting else GREY,
            weight="bold" if limiting else "normal",
        )
    rows = [labels[name] for name in allowed]
    if own.registers is None:
        axes.text(most / 50, len(rows), "not known with clang", va="center", color=GREY, style="italic")
        rows.append("registers")
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xlim=(0, 1.36 * most), ylim=(len(rows) - 0.4, -0.6), xticks=range(0, most + 1, 8))
    axes.set_xlabel(f"warps that this leaves room for on a multiprocessor, of {most}")
    axes.tick_params(axis="y", length=0)
    return figure


def _cannot_launch(launch: Launch, own: Resources) -> Picture:
    card, threads = own.card, launch.threads_per_block
    needs = {
        "threads": (threads, card.threads_per_block),
        "registers": ((own.registers or 0) * threads, card.registers_per_block),
        "bytes of shared memory": (own.shared_bytes, card.shared_bytes_per_block),
    }
    if own.registers is None:
        del needs["registers"]
    name, (asked, limit) = max(needs.items(), key=lambda pair: pair[1][0] / pair[1][1])
    headline = (
        f"A block asks for {asked:,} {name}; the limit is {limit:,}"
        if asked > limit
        else "It cannot launch, though a block would fit"
    )
    figure, axes = picture(headline, f"{launch.kernel}, on {card.name}. No thread ran.", height=2.3)
    shares = [100 * asked / limit for asked, limit in needs.values()]
    bars = axes.barh(list(needs), shares, 0.7, color=[VERMILION if each > 100 else PALE_BLUE for each in shares])
    axes.bar_label(bars, [f"{asked:,} of {limit:,}" for asked, limit in needs.values()], padding=4, color=INK)
    axes.axvline(100, color=INK, linewidth=1.2, zorder=0)
    axes.set(
        xlim=(0, 1.35 * max(100, *shares)), ylim=(len(needs) - 0.4, -0.6), xlabel="share of what one block may have (%)"
    )
    return figure
