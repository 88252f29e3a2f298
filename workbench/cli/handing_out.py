"""`workbench handout`."""

import io
import zipfile
from argparse import Namespace
from pathlib import Path

from workbench.cli.output import print_json
from workbench.course.handout import handout_files
from workbench.system.folders import write_atomically


def hand_out(options: Namespace) -> bool:
    """Write the students' copy to a new folder or zip. An old one is refused, since it may hold solutions or work."""
    out: Path = options.out
    is_zip = out.suffix.lower() == ".zip"
    if out.exists() and (is_zip or not out.is_dir() or any(out.iterdir())):
        raise ValueError(f"{out} is there already. Name a new folder or zip, so that it holds nothing but the course.")
    files = handout_files(options.exercises)
    if is_zip:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in files.items():
                entry = zipfile.ZipInfo(f"{out.stem}/{name}")
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
        write_atomically(out, packed.getvalue())
    else:
        for name, contents in files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(contents)
    lessons = [name.removeprefix("notebooks/") for name in files if name.startswith("notebooks/")]
    exercises = [Path(name).parent.name for name in files if name.endswith("/stub.cu")]
    if options.json:
        print_json({"version": 1, "out": str(out), "notebooks": lessons, "exercises": exercises})
    else:
        print(f"{out} has the workbench, {len(lessons)} notebooks and {len(exercises)} exercises, and no solutions.")
        print("Its README.md tells students how to start. Mark with your own copy.")
    return True
