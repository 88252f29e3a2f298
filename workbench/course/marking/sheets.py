"""The files that a marking writes. One that the lecturer has edited since is kept beside its successor."""

import csv
import hashlib
import io
import re
import sys
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from workbench.course.marking.journal import Journal
from workbench.course.marking.senders import Sent, System
from workbench.system.folders import harmless_name, move_aside, write_atomically
from workbench.system.tables import csv_of


class Sheets:
    def __init__(self, out: Path, journal: Journal) -> None:
        self._out, self._journal, self.notes = out, journal, list[str]()

    def beside(self, ending: str) -> Path:
        return self._out.with_name(f"{self._out.stem}-{ending}") if ending else self._out

    def write(self, ending: str, rows: Iterable[Sequence[object]]) -> Path:
        # Excel needs the mark to read UTF-8. A sheet in ASCII goes without, for the programs that do not expect it.
        path, text = self.beside(ending), csv_of(rows)
        contents = text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")
        if path.is_file() and (old := path.read_bytes()) != contents:
            if _digest(old) != self._journal.written.get(path.name):
                self.notes.append(f"{path.name} is not as marking left it, so it is kept as {move_aside(path).name}.")
            elif not ending and not _subjects(old) <= _subjects(contents):
                kept = move_aside(path).name
                self.notes.append(f"{path.name} had rows that this marking has not, so it is kept as {kept}.")
        write_atomically(path, contents)
        self._journal.append({"written": {path.name: _digest(contents)}})
        return path

    def write_feedback(self, pages: Mapping[str, str]) -> dict[str, Path]:
        """Write each student's page, and say where."""
        paths, taken = {}, set[str]()
        for student, page in pages.items():
            name = re.sub(r"[^\w .@-]", "_", student)[:60].strip(". ")
            name = name.encode(encoding := sys.getfilesystemencoding(), "replace").decode(encoding).replace("?", "_")
            if not name or name.casefold() in taken or harmless_name(name) != name:
                name = f"{_digest(ascii(student).encode())[:6]}-{name}"
            taken.add(name.casefold())
            paths[student] = self.beside("feedback") / f"{name}.html"
            write_atomically(paths[student], page.encode(errors="replace"))
        return paths

    def write_upload(self, pages: Mapping[str, str], sent: Mapping[str, Sequence[Sent]]) -> Path | None:
        """Zip the pages under the names by which Canvas or Moodle hands each to its student."""
        named = {
            name: pages[student]
            for student, own in sent.items()
            if (name := next(filter(None, map(_upload_name, reversed(own))), None))
        }
        if not named:
            return None
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, page in named.items():
                archive.writestr(name, page.encode(errors="replace"))
        write_atomically(path := self.beside("feedback.zip"), packed.getvalue())
        return path


def _upload_name(sent: Sent) -> str | None:
    sender = sent.group or sent.senders[0]
    name = re.sub(r"[\W\d_]+", " ", sender.name).strip() or "student"
    if sender.system is System.MOODLE:
        return f"{name}_{sender.ids['moodle']}_assignsubmission_file_/feedback.html"
    if sender.system is System.CANVAS and sent.upload:
        return f"{name}_{sender.ids['canvas']}_{sent.upload}_feedback.html"
    return None


def _subjects(sheet: bytes) -> set[tuple[str, ...]]:
    return {tuple(row[:2]) for row in csv.reader(io.StringIO(sheet.decode("utf-8-sig"), None))}


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()
