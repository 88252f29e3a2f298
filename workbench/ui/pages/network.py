"""A network's forward pass or training as HTML."""

import itertools

from workbench import plots
from workbench.networks.report import NetworkRun, network_cells, network_remarks, network_title, rows_by_layer
from workbench.ui.pages.markup import Markup, bar, image, result, tag


def network_verdict(report: NetworkRun) -> Markup:
    mark = {"passed": "✓ " * report.complete, "failed": "✗ ", "refused": ""}[report.status]
    status = "refused" if report.ok and not report.complete else report.status
    lines = [tag("div", "kw-message", each) for each in report.notes]
    curve = [tag("div", "kw-pictures", image(plots.losses(report)))] if report.losses else []
    return result(
        tag("div", f"kw-verdict kw-{status}", tag("div", "kw-title", mark + network_title(report)), *lines), *curve
    )


def network_table(report: NetworkRun, linked: bool = False) -> Markup:
    """The kernels, layer by layer. With `linked`, each is a button with its place in `report.rows`."""
    rows, table, lines = report.rows, network_cells(report), []
    for layer, group in itertools.groupby(rows_by_layer(report), lambda place: table[place][0]):
        places = list(group)
        total = sum(rows[place]["share"] or 0 for place in places)
        title = Markup(tag("td", "", layer).replace("<td", '<td colspan="4"', 1))
        lines.append(
            tag("tr", "kw-first", title, tag("td", "", *[bar(total), f"{total:.0%}"] * bool(total)), tag("td", ""))
        )
        for place in places:
            _, role, kernel, why, error, time, share, padding = table[place]
            name = tag("button", "kw-link", kernel, link=place) if linked else kernel
            cells = [
                tag("td", "", role),
                tag("td", "kw-words", name, " ", tag("span", "kw-aside", why)),
                tag("td", "kw-excess" * (rows[place]["verdict"] != "passed"), error),
                tag("td", "kw-figure", time),
                tag("td", "kw-figure", share * (len(places) > 1)),
                tag("td", "", padding or "none"),
            ]
            lines.append(tag("tr", "", *cells))
    headings = "layer", "kernel, and why", "error", "time", "share of the time", "padding"
    body = tag("table", "", tag("tr", "", *(tag("th", "", each) for each in headings)), *lines)
    remarks = (tag("div", "kw-aside", each) for each in network_remarks(report))
    return result(tag("div", "kw-table", body), *remarks) if lines else Markup()
