"""Copies each student's ~/lessons/*.cu to SUBMISSIONS/<student>/, for `workbench grade`. Run it as root."""

import argparse
import os
import pwd
import stat
import sys
from pathlib import Path

MOST_BYTES = 1 << 20
# A link could lead root to a solution or to another's answer, and a pipe could keep it waiting.
CAUTIOUSLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def read_answer(folder: int, name: str, owner: int) -> bytes:
    with open(name, "rb", opener=lambda path, _: os.open(path, CAUTIOUSLY, dir_fd=folder)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_uid != owner:
            raise OSError("it is not a plain file of the student's own")
        if len(answer := file.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise OSError("it is over 1 MiB")
        return answer


def collect(lessons: Path, owner: int, destination: Path) -> list[str]:
    """Returns what was left out, and why."""
    destination.mkdir()
    try:
        folder = os.open(lessons, CAUTIOUSLY | os.O_DIRECTORY)
    except OSError as error:
        return [f"{lessons}: {_reason(lessons, error)}"]
    left_out = []
    try:
        for name in sorted(each for each in os.listdir(folder) if each.endswith(".cu")):  # noqa: PTH208
            try:
                answer = read_answer(folder, name, owner)
            except OSError as error:
                left_out.append(f"{name!r}: {_reason(lessons / name, error)}")
            else:
                (destination / name).write_bytes(answer)
    finally:
        os.close(folder)
    return left_out


def _reason(path: Path, error: OSError) -> str:
    return "it is a symbolic link" if path.is_symlink() else error.strerror or str(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roster", type=Path, help="Unix accounts, one a line")
    parser.add_argument("submissions", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    try:
        names = sorted(set(arguments.roster.read_text(encoding="utf-8-sig").split()))
        accounts = [pwd.getpwnam(name) for name in names]
        arguments.submissions.mkdir(mode=0o700)
    except (OSError, KeyError) as error:
        sys.exit(f"Nothing was collected: {error}")
    for account in accounts:
        destination = arguments.submissions / account.pw_name
        left_out = collect(Path(account.pw_dir, "lessons"), account.pw_uid, destination)
        print(f"{account.pw_name}: {len(list(destination.iterdir()))} collected", *left_out, sep="\n  left out ")


if __name__ == "__main__":
    main()
