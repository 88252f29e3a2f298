"""`python -m workbench.install`: adds what a hosted notebook lacks, after `pip install --no-deps` of the workbench.

It replaces no package, since the running kernel has loaded them. It needs none of those that it installs.
"""

import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from workbench.compiler import cuda12


def main() -> int:
    # Of two copies, the one that Python finds first counts.
    found = reversed([each for each in importlib.metadata.distributions() if each.metadata["Name"]])
    versions: dict[str, str] = {canonicalize_name(each.name): each.version for each in found}
    needed = _needed(map(Requirement, importlib.metadata.requires("kernel-workbench") or []))
    for each in needed:
        if each.name in versions and not each.specifier.contains(versions[each.name], prereleases=True):
            print(f"{each.name} stays at {versions[each.name]}, which is untried. If it fails: %pip install '{each}'")
    if (missing := [each for each in needed if each.name not in versions]) and not _install(missing, versions):
        print("The workbench is not ready: pip says why above. To try again: !python -m workbench.install")
        return 1
    print("The workbench is ready.")
    return 0


def _needed(requirements: Iterable[Requirement]) -> list[Requirement]:
    """The requirements, less those that the host meets in a way of its own."""
    met = {"jupyterlab", *(cuda12.COUNTERPARTS if cuda12.is_in_use() else ())}
    if shutil.which("nvdisasm"):
        met.add("nvidia-cuda-nvdisasm")
    return [each for each in requirements if each.name not in met and (not each.marker or each.marker.evaluate())]


def _install(missing: list[Requirement], versions: Mapping[str, str]) -> bool:
    print(f"Installing {', '.join(each.name for each in missing)}.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "installed.txt")
        pins.write_text("".join(f"{name}==={version}\n" for name, version in versions.items()), encoding="utf-8")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", "--constraint", str(pins)]
        return subprocess.call([*pip, *map(str, missing)]) == 0


if __name__ == "__main__":
    sys.exit(main())
