"""`workbench calibrate`."""

import sys
from argparse import Namespace
from dataclasses import asdict

from workbench.cli.output import print_json, print_table
from workbench.core.finding import Rejected
from workbench.experiments.calibration import Calibration
from workbench.runner.pool import find_gpu
from workbench.runner.workspace import Workspace
from workbench.system.cards import save_profile, saved_path
from workbench.system.progress import ProgressMonitor
from workbench.system.status_line import StatusLine


def calibrate(options: Namespace) -> bool:
    if isinstance(card := find_gpu(), str):
        print(f"workbench: calibrate needs a GPU, but {card}. See `workbench doctor`.", file=sys.stderr)
        return False
    with StatusLine() as line, Workspace("gpu", ProgressMonitor(lambda now: line.show(now.stage))) as workspace:
        try:
            profile = Calibration(workspace, card).profile()
        except Rejected as rejection:
            raise ValueError(f"A microbenchmark failed. {rejection.findings[0]}") from None
    save_profile(profile, path := options.out or saved_path(card.name))
    if options.json:
        print_json({"card": card.name, "file": str(path), "rates": asdict(profile.rates)})
    else:
        print_table([("rate", card.name), *((name, f"{each:,.4g}") for name, each in asdict(profile.rates).items())])
        print(f"\nSaved as {path}. For estimates on this card elsewhere, set WORKBENCH_CARD to a copy of that file.")
    return True
