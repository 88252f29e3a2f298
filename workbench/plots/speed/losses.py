"""A training's loss, step by step."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from workbench.networks.report import NetworkRun, steps_asked_for
from workbench.plots.palette import BLUE, GREY, INK, SKY
from workbench.plots.style import Picture, counted, picture

_NOISY_FROM, _WINDOWS = 40, 20


def losses(training: NetworkRun) -> Picture:
    """Draw the loss at each step of what `Sequential.train` returned."""
    if not isinstance(training, NetworkRun) or not training.losses:
        raise ValueError(
            "There are no losses to draw. Pass the NetworkRun that Sequential.train returned, after at least one step."
        )
    values, steps = np.array(training.losses), np.arange(1, len(training.losses) + 1)
    is_noisy = len(values) >= _NOISY_FROM and np.mean(np.diff(values) > 0) > 0.2
    window = len(values) // _WINDOWS
    detail = "Each batch's loss, before its update." + f" The smoother line is the mean of {window} steps." * bool(
        is_noisy
    )
    headline = f"After {counted(len(values), 'step')} the loss is {values[-1]:.3g}, from {values[0]:.3g}"
    figure, axes = picture(headline, detail, height=2.8)
    axes.plot(steps, values, color=SKY if is_noisy else BLUE, linewidth=1.5, marker="o" * (len(values) < _NOISY_FROM))
    if is_noisy:
        means = np.convolve(values, np.ones(window) / window, "valid")
        axes.plot(steps[: len(means)] + (window - 1) / 2, means, color=BLUE, linewidth=2)
    axes.set(xlim=(0, 1.02 * max(steps_asked_for(training), len(values))), xlabel="step", ylabel="loss")
    if values.min() > 0 and values.max() > 100 * values[0]:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=min(0, values.min()))
    if not training.complete and training.steps_kept:
        axes.axvline(training.steps_kept, color=GREY, linestyle=":")
        is_late = training.steps_kept > 0.7 * steps_asked_for(training)
        side, upwards = "right" if is_late else "left", axes.get_xaxis_transform()
        axes.text(training.steps_kept, 0.98, " last checkpoint ", va="top", color=INK, ha=side, transform=upwards)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
