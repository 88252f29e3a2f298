"""`workbench bugs`."""

from argparse import Namespace

from workbench.cli.output import print_json, print_table
from workbench.course.bugs.gallery import BUGS, EXHIBITS, find_bug, kinds_found
from workbench.programs.build.toolchain import find_compiler
from workbench.system.status_line import StatusLine


def bugs(options: Namespace) -> bool:
    usual = EXHIBITS if find_compiler() else BUGS
    chosen, as_expected = {name: find_bug(name) for name in options.names or usual}, True
    rows: list[tuple[str, list[str], list[str]]] = []
    with StatusLine() as line:
        for name, bug in chosen.items():
            line.show(f"{len(rows)} of {len(chosen)}: {bug.title}")
            broken, fixed = (kinds_found(bug.run(form, options.device)) for form in ("broken", "fixed"))
            rows.append((name, broken, fixed))
            as_expected &= bug.kind in broken and not fixed
    if options.json:
        print_json([{"name": name, "broken": broken, "fixed": fixed} for name, broken, fixed in rows])
    else:
        print_table(
            [
                ("bug", "broken", "fixed"),
                *((name, *(", ".join(kinds) or "passed" for kinds in found)) for name, *found in rows),
            ]
        )
    return as_expected
