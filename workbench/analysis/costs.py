"""Which lines a run's costs fall on."""

import itertools
from dataclasses import fields, replace

from workbench.core.counters import COSTS, Counters, cost


def costliest_line(counters: Counters) -> tuple[int, str]:
    """The line with the largest share of any cost, an excess first, and a headline that says so."""
    shares = []
    for (line, own), name in itertools.product(counters.by_line.items(), COSTS):
        (actual, ideal), total = cost(own, name), cost(counters, name).actual
        if actual:
            shares.append((actual > 1.5 * ideal and actual > 0.25 * total, actual / total, line, name))
    _, share, line, name = max(shares)
    return line, f"Line {line} has {share:.0%} of the {name.replace('_', ' ')}"


def off_the_lines(counters: Counters) -> Counters:
    """The counts that belong to no line of the source, as in a header's kernel."""
    counted = [each.name for each in fields(counters) if each.default == 0]
    rest = {
        name: getattr(counters, name) - sum(getattr(own, name) for own in counters.by_line.values()) for name in counted
    }
    return replace(counters, **rest, by_line={})
