"""`workbench mutate`."""

import contextlib
from argparse import Namespace
from typing import Any

from workbench.cli.output import print_json, print_table
from workbench.course.exercises.checker import Check, check_answer, check_shapes
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.lookup import find_assignment, folders_of_exercises
from workbench.course.exercises.mutants import Mutant, mutants_of
from workbench.experiments.cluster import spread
from workbench.ops.problem import checked_seed
from workbench.system.folders import EXERCISES
from workbench.system.progress import ProgressMonitor
from workbench.system.status_line import StatusLine


def mutate(options: Namespace) -> bool:
    """Succeeds if no mutant gets full marks."""
    folders, seed = folders_of_exercises(options.exercises), checked_seed(options.seed)
    names = options.names or [name for name, each in folders.items() if each.parent != EXERCISES] or list(folders)
    assignments = [find_assignment(name, options.exercises) for name in names]
    for each in assignments:
        if not (folders[each.name] / "solution.cu").is_file():
            raise ValueError(f"{folders[each.name]} has no solution.cu to mutate.")
        if (solved := check_answer(each, each.files["solution.cu"], seed)).score != 1:
            raise ValueError(f"{each.name}'s own solution does not get full marks: {solved.reason}")
    with StatusLine(in_a_log=True) as line:
        results = [_tried(each, seed, line) for each in assignments]
    if options.json:
        print_json({"version": 1, "seed": seed, "exercises": results})
    else:
        for name, count, survivors in (each.values() for each in results):
            print(f"{name}: {len(survivors)} of {count} mutants get full marks")
            if survivors:
                print_table([[f"  line {each['line']}", each["kind"], each["changed"]] for each in survivors])
    return not any(each["survivors"] for each in results)


def _tried(assignment: Assignment, seed: int, line: StatusLine) -> dict[str, Any]:
    """Mutants that do not compile are left out of the count. None is timed, so a challenge's shapes must catch them."""

    def check(mutant: Mutant, monitor: ProgressMonitor | None) -> Check:
        return check_shapes(assignment, mutant.source, seed, monitor)

    mutants, survivors, compiled = dict(enumerate(mutants_of(assignment.files["solution.cu"]))), [], 0
    with contextlib.closing(spread(check, mutants, None, needs_a_card=False)) as results:
        for done, (number, found) in enumerate(results, start=1):
            if isinstance(found, Exception):
                raise found
            compiled += not any(each.kind == "compile" and each.severity == "error" for each in found.run.findings)
            survivors += [number] * (found.score == 1)
            line.show(f"{assignment.name}: {done} of {len(mutants)} mutants")
    listed = [{name: getattr(mutants[at], name) for name in ("line", "kind", "changed")} for at in sorted(survivors)]
    return {"exercise": assignment.name, "mutants": compiled, "survivors": listed}
