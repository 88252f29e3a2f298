"""Who sent each file, from the names that Canvas, Moodle, Blackboard and Gradescope give, or from plain folders."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import PurePath

import yaml

from workbench.compiler.source.reading import decoded
from workbench.course.marking.handed_in import UNREADABLE, File, Parts
from workbench.course.marking.roster import Roster, folded

_CANVAS = re.compile(
    r"(?P<name>.+?)_(?P<late>late_)?(?P<id>\d+)_(?:(?P<upload>\d+)_(?P<file>.+)|(?:text|link)\.html)", re.I
)
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL)
_BLACKBOARD = re.compile(r"(?P<stem>.+_.+)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<receipt>\.txt))")
_MOST_WORDS = 12
_NOBODY = ("solution", "stub", "template", "example", "test")
_METADATA = "submission_metadata.yml"
_MOST_METADATA_BYTES, _MOST_RECEIPT_BYTES = 256 << 20, 1 << 16
_NUMBERED = re.compile(r"(?P<stem>.+?)(?:-(?P<dashed>\d{1,2})| ?\((?P<bracketed>\d{1,2})\))")


class System(Enum):
    CANVAS, MOODLE, BLACKBOARD, GRADESCOPE = "Canvas", "Moodle", "Blackboard", "Gradescope"


@dataclass(frozen=True)
class Sender:
    name: str
    ids: Mapping[str, str] = field(default_factory=dict)
    system: System | None = None


@dataclass(frozen=True)
class Sent:
    file: File
    senders: tuple[Sender, ...] = ()
    """Several for a group's work, and none where nothing says whose it is."""
    own: Parts = ()
    """Its path as the student named it."""
    attempt: str = ""
    """A later attempt sorts after an earlier one."""
    upload: int = 0
    """Canvas's number for the file, which grows with time."""
    is_late: bool = False
    is_record: bool = False
    """The course system wrote it."""
    title: str = ""
    """The assignment's, where the name holds it."""
    group: Sender | None = None
    """Whose name it bears, where its senders are a Moodle group's members."""


def without_number(stem: str) -> tuple[str, int]:
    """A name less the -1 or (1) that a resubmission gets, and that number."""
    found = _NUMBERED.fullmatch(stem)
    return (found["stem"], int(found["dashed"] or found["bracketed"])) if found else (stem, 0)


class Download:
    """Reads a system's names only above the students' folders, so that nobody can name a file as another's."""

    def __init__(
        self, files: Sequence[File], name: str, roster: Roster | None, exercise_in: Callable[[str], str | None]
    ) -> None:
        self._roster, self._exercise_in = roster, exercise_in
        work = [each for each in files if each.may_be_work] or [each for each in files if not each.is_hidden]
        levels = zip(*(each.parts[:-1] for each in work), strict=False)
        self._depth = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
        """How many folders enclose all the work."""
        self._exports = self._read_exports(files)
        self._receipts = self._read_receipts(files)
        answers = [each for each in work if exercise_in(each.parts[-1])] or work
        self.wrapper = (
            max(answers, key=lambda each: len(each.parts)).parts[:1] if self._is_wrapped(answers, name) else ()
        )

    def sent(self, file: File) -> Sent:
        folders = file.parts if file.problem else file.parts[:-1]
        if file.parts[-1] == _METADATA and any(key[:-1] == folders for key in self._exports):
            return Sent(file, is_record=True)
        is_named = self._roster is not None and any(map(self._roster.has, folders))
        for at, part in enumerate(file.parts):
            below, is_folder = file.parts[at + 1 :], at < len(folders)
            if senders := self._exports.get(file.parts[: at + 1]):
                return Sent(file, senders, below)
            listed = self._roster.called(part) if is_folder and self._roster else None
            if listed and (folded(listed.name) == folded(part) or not is_named):
                return Sent(file, (Sender(listed.name),), below)
            if (at <= self._depth or self._roster) and (found := self._named_by_a_system(file, at)):
                return found
            if is_folder and not is_named and file.names[at] != part and (named := self._listed_in(part)):
                return Sent(file, named, file.parts[at:])  # a zip, such as ana (1).zip or ana_vector_add.zip
        top = len(self.wrapper) * (file.parts[:1] == self.wrapper)
        if len(folders) > top:
            return Sent(file, (Sender(folders[top]),), file.parts[top + 1 :])
        return Sent(file, self._named_in(file), file.parts[-1:])

    def _named_by_a_system(self, file: File, at: int) -> Sent | None:
        part, below = file.parts[at], file.parts[at + 1 :]
        if found := _MOODLE.fullmatch(part):
            # A group's folder has the group's number, which may equal anybody's own.
            members = self._roster.in_group(found["name"]) if self._roster else []
            senders = tuple(Sender(each.name, each.ids, System.MOODLE) for each in members)
            sender = Sender(found["name"], {"moodle": found["id"]}, System.MOODLE)
            own = (*filter(None, [found["file"]]), *below)
            return Sent(file, senders or (sender,), own, group=sender if members else None)
        if found := _BLACKBOARD.fullmatch(part):
            receipt = self._receipts.get((found["stem"], found["time"]), "")
            user = self._blackboard_user(found["stem"], receipt)
            sent = Sent(file, (Sender(user, {"username": user}, System.BLACKBOARD),), (found["file"] or part, *below))
            is_late = bool(re.search(r"(?im)^Date Submitted:.*\blate\b", receipt))
            title = found["stem"][: -len(user) - 1]
            return replace(sent, attempt=found["time"], is_late=is_late, is_record=bool(found["receipt"]), title=title)
        if found := _CANVAS.fullmatch(part):
            sender = Sender(found["name"], {"canvas": found["id"]}, System.CANVAS)
            is_plain_folder = bool(below) and file.names[at] == part
            if is_plain_folder and not (self._roster and self._roster.find(sender.ids, "")):
                return None  # such as cs101_2026_10_hw1
            own, upload = (found["file"] or part, *below), int(found["upload"] or 0)
            return Sent(file, (sender,), own, "late" * bool(found["late"]), upload, is_late=bool(found["late"]))
        return None

    def _blackboard_user(self, stem: str, receipt: str) -> str:
        """The title and the username may both hold underscores, so the receipt or the roster says where they meet."""
        endings = [stem[at.end() :] for at in re.finditer("_", stem) if at.end() < len(stem)]
        first_line = receipt.partition("\n")[0].strip()
        known = [each for each in endings if first_line.endswith(f"({each})")]
        listed = [each for each in endings if self._roster and self._roster.called(each)]
        return (known or listed or endings[-1:])[0]

    def _named_in(self, file: File) -> tuple[Sender, ...]:
        """The sender of a loose file such as ana_vector_add.cu."""
        stem = without_number(PurePath(file.parts[-1]).stem)[0]
        if self._roster:
            return self._listed_in(stem)
        exercise = self._exercise_in(file.parts[-1]) or ""
        name = re.sub(re.escape(exercise), "", stem, flags=re.IGNORECASE).strip(" _-.") if exercise else stem
        is_a_name = name and folded(name) not in _NOBODY and not self._exercise_in(name)
        return (Sender(name),) if is_a_name and file.may_be_work else ()

    def _listed_in(self, stem: str) -> tuple[Sender, ...]:
        """The student whose name or id is the longest run of a name's words. With a bare -2 it is somebody else's."""
        words = list(re.finditer(r"[^\W_]+(?:-\d+\b)?", re.sub(r" ?\(\d+\)$", "", stem)))[:_MOST_WORDS]
        runs = (stem[first.start() : last.end()] for first, last in itertools.combinations_with_replacement(words, 2))
        for run in sorted(runs, key=len, reverse=True) if self._roster else ():
            spellings = [run, re.sub(r"[_.-]", " ", run)] * (not run.isdigit() or len(run) > 2)
            if self._roster and (listed := next(filter(None, map(self._roster.called, spellings)), None)):
                return (Sender(listed.name),)
        return ()

    def _is_wrapped(self, answers: Sequence[File], name: str) -> bool:
        """Whether one folder holds the whole class, as when a folder is zipped, and is not itself a student's."""
        answers = [each for each in answers if len(each.parts) > 1]
        tops = {each.parts[0] for each in answers}
        if len(tops) != 1:
            return False
        depth = min(len(each.parts) for each in answers)
        if self._roster:
            below = (each.parts[1] if depth > 2 else self._named_in(each) for each in answers)
            listed = (self._roster.called(each) if isinstance(each, str) else each for each in below)
            return not self._roster.called(min(tops)) and any(listed)
        answered = {(each.parts[1], self._exercise_in(each.parts[-1])) for each in answers}
        is_shared = max(Counter(exercise for _, exercise in answered).values()) > 1
        are_named = depth > 2 or all(map(self._named_in, answers))
        return are_named and (is_shared or folded(min(tops)) == folded(name))

    def _read_exports(self, files: Sequence[File]) -> dict[Parts, tuple[Sender, ...]]:
        """Gradescope's list of who made each submission, by the submission's folder."""
        exports = {}
        for file in files:
            if file.parts[-1] != _METADATA or len(file.parts) > self._depth + 1 or not file.open:
                continue
            try:
                loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # both make only text, lists and dicts
                for folder, about in yaml.load(file.read(_MOST_METADATA_BYTES), loader).items():
                    exports[*file.parts[:-1], folder] = tuple(map(_submitter, about[":submitters"]))
            except (*UNREADABLE, yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
                raise ValueError(f"{file.path} cannot be read as Gradescope's list of submitters: {error}") from None
        return exports

    @staticmethod
    def _read_receipts(files: Sequence[File]) -> dict[tuple[str, str], str]:
        receipts = {}
        for file in files:
            if (found := _BLACKBOARD.fullmatch(file.parts[-1])) and found["receipt"] and file.open:
                try:
                    receipts[found["stem"], found["time"]] = decoded(file.read(_MOST_RECEIPT_BYTES))
                except UNREADABLE:
                    continue  # the file's name still says whose it is
        return receipts


def _submitter(about: Mapping[str, str]) -> Sender:
    ids = {kind: value for kind in ("email", "sid") if (value := about.get(f":{kind}"))}
    return Sender(about.get(":name") or next(iter(ids.values()), "unnamed"), ids, System.GRADESCOPE)
