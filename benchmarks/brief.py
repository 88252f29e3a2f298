"""The `--brief` flag of the long benchmarks."""

import argparse


def is_brief(description: str | None) -> bool:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--brief", action="store_true", help="do a little of the work, to see that the script runs")
    if brief := parser.parse_args().brief:
        print("A brief run: its figures are not those of the manual.")
    return brief
