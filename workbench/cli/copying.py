"""`workbench copy`: an installed package is no place to edit notebooks and kernels."""

from argparse import Namespace
from pathlib import Path

from workbench.cli.output import print_json
from workbench.system.folders import KERNELS, NOTEBOOKS, write_atomically


def copy(options: Namespace) -> bool:
    copied = [str(each) for each in copy_missing(options.folder)]
    if options.json:
        print_json({"folder": str(options.folder), "copied": copied})
    else:
        print(f"Copied {len(copied)} files to {options.folder}. Any that were there already are as they were.")
    return True


def copy_missing(folder: Path) -> list[Path]:
    originals = {folder / each.name: each for each in NOTEBOOKS.glob("*.ipynb")}
    originals |= {folder / each.relative_to(KERNELS.parent): each for each in KERNELS.glob("*/*.cu*")}
    missing = sorted(each for each in originals if not (each.exists() or each.is_symlink()))
    for each in missing:
        write_atomically(each, originals[each].read_bytes())
    return missing
