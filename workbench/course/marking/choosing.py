"""Which of one student's files is their answer to each exercise, and why each of the others is not."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import IntEnum
from pathlib import PurePath

from workbench.course.marking.extraction import Listing, TooLarge, listings_in
from workbench.course.marking.handed_in import UNREADABLE
from workbench.course.marking.marks import Mark
from workbench.course.marking.roster import folded
from workbench.course.marking.senders import Sent, without_number

_ALIKE = 0.8


class Fit(IntEnum):
    """How surely a file is meant for an exercise."""

    NO_KERNEL, ONLY_EXERCISE, KERNEL_NAME, NAMED_OTHERWISE, IN_THE_NAME, THE_NAME = range(6)


def exercise_in(name: str, exercises: Collection[str]) -> str | None:
    """The exercise that a name holds, whatever its case and its separators. The longest wins."""
    spaced = folded(re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", name))
    for each in sorted(exercises, key=len, reverse=True):
        words = r"[\W_]*".join(map(re.escape, re.split(r"[\W_]+", folded(each))))
        if re.search(rf"(?<![a-z]){words}(?![a-z])", spaced):
            return each
    return None


@dataclass
class Piece:
    """A file, with what could be read from it."""

    sent: Sent
    named_for: str | None
    listings: list[Listing] = field(default_factory=list)
    obstacle: Mark | None = None
    outcomes: list[str] = field(default_factory=list)
    is_nearly_named: bool = False

    @property
    def name(self) -> str:
        return "/".join(self.sent.own) or self.sent.file.path

    @property
    def may_hold_an_answer(self) -> bool:
        """Whether somebody should look, if an answer is lacking."""
        return self.sent.file.may_be_work or any(each.kernels for each in self.listings) or self.is_nearly_named


@dataclass(frozen=True)
class Choice:
    source: str = ""
    mark: Mark | None = None
    """Where there is nothing to run."""
    remark: str = ""
    sent: Sent | None = None


@dataclass(frozen=True)
class _Candidate:
    piece: Piece
    fit: Fit
    listings: Sequence[Listing]
    """More than one where a notebook leaves it open which is meant."""

    @property
    def rank(self) -> tuple[object, ...]:
        sent = self.piece.sent
        return sent.attempt, self.fit, sent.upload

    def follows(self, other: "_Candidate") -> bool:
        """Whether its path is the other's but for a higher number on the file or a zip."""
        (names, numbers), (others, theirs) = _numbered(self.piece.sent), _numbered(other.piece.sent)
        return names == others and numbers > theirs


def _numbered(sent: Sent) -> tuple[list[str], list[int]]:
    real = sent.file.names[-len(sent.own) :]
    pairs = [
        without_number(own) if folded(name).endswith(".zip") else (own, 0)
        for own, name in zip(sent.own, real, strict=True)
    ]
    pairs[-1] = without_number(PurePath(sent.own[-1]).stem)
    return [folded(name) for name, _ in pairs], [number for _, number in pairs]


def read_piece(sent: Sent, known: Collection[str]) -> Piece:
    file = sent.file
    piece = Piece(sent, next(filter(None, (exercise_in(each, known) for each in sent.own[-1:])), None))
    piece.is_nearly_named = bool(
        piece.named_for or get_close_matches(folded(PurePath(piece.name).stem), known, 1, _ALIKE)
    )
    if not file.is_readable_kind or file.problem:
        return piece
    try:
        if file.open:
            piece.listings = listings_in(file)
        else:
            piece.obstacle = Mark(0.0, f"{piece.name} is a link, and links are not followed")
    except TooLarge as error:
        is_source = file.suffix == ".cu"
        piece.obstacle = Mark(0.0 if is_source else None, f"{'review: ' * (not is_source)}{piece.name} {error}")
    except UNREADABLE as error:
        piece.obstacle = Mark(None, f"review: {piece.name} cannot be read: {error}")
    return piece


def answered_by(piece: Piece, known: Collection[str]) -> set[str]:
    """The exercises that a file is meant for by its own name, its kernels' or its cells'."""
    return {each for each in known if _candidate(piece, each, known, is_the_only_one=False)}


def choose(pieces: Sequence[Piece], exercise: str, known: Collection[str], is_the_only_one: bool) -> Choice | None:
    """The latest of the files that fit an exercise best. Each of those that fit is told its outcome."""
    found = [each for piece in pieces if (each := _candidate(piece, exercise, known, is_the_only_one))]
    if not (found := [each for each in found if each.piece.sent.file.open] or found):
        return None
    top = max(each.rank for each in found)
    accounts = {
        str(s.ids) for each in found for s in each.piece.sent.senders if s.ids and len(each.piece.sent.senders) == 1
    }
    best = [each for each in found if each.rank == top]
    best = found if len(accounts) > 1 else [each for each in best if not any(other.follows(each) for other in best)]
    winner, sources = best[-1].piece, {listing.source for each in best for listing in each.listings}
    obstacle = next(filter(None, (each.piece.obstacle for each in best)), None)
    if any(listing.is_fragment for each in best for listing in each.listings):
        obstacle = Mark(None, f"review: {winner.name} puts its kernel together as it runs, and it is never run")
    if len(sources) > 1:
        places = (f"{each.piece.name} {listing.where}".strip() for each in best for listing in each.listings)
        obstacle = Mark(None, f"review: there are different answers: {', '.join(places)}")
    for each in found:
        if each not in best:
            why = "is later" if each.fit is best[0].fit or each.rank[0] != top[0] else "is more surely the answer"
            each.piece.outcomes.append(f"not marked as {exercise}: {winner.name} {why}")
        else:
            each.piece.outcomes.append(f"not marked: {obstacle.reason}" if obstacle else f"marked as {exercise}")
    if obstacle:
        return Choice(mark=obstacle, sent=winner.sent)
    listing, others = best[-1].listings[0], [each for each in found if each not in best]
    earlier = [each for each in others if each.fit is best[0].fit or each.rank[0] != top[0]]
    remark = ", ".join(filter(None, [f"from {winner.name}", listing.where]))
    if earlier:
        remark += f", the latest of {len(earlier) + 1}"
    elif rivals := [each.piece.name for each in others if each.fit >= Fit.NAMED_OTHERWISE]:
        remark += f", and not {rivals[0]}"
    elif folded(PurePath(winner.name).name) == folded(f"{exercise}.cu"):
        remark = ""
    return Choice(listing.source, None, remark, winner.sent)


def _candidate(piece: Piece, exercise: str, known: Collection[str], is_the_only_one: bool) -> _Candidate | None:
    file, is_named = piece.sent.file, piece.named_for == exercise
    is_exact = folded(without_number(PurePath(piece.name).stem)[0]) == folded(piece.named_for or "")
    if is_named and file.suffix == ".cu":
        has_kernels = any(each.kernels for each in piece.listings) or piece.obstacle
        fit = Fit.THE_NAME if is_exact else Fit.IN_THE_NAME if has_kernels else Fit.NO_KERNEL
        return _Candidate(piece, fit, piece.listings)
    if is_named and piece.obstacle:
        return _Candidate(piece, Fit.NAMED_OTHERWISE, [])

    def meant_for(listing: Listing) -> set[str]:
        if listing.is_from_a_panel:
            return {listing.label}
        # A whole source is known by its name first: a stub is often copied from one exercise to the next.
        names = [listing.label, *listing.kernels] if listing.where or not is_exact else []
        return {each for each in known if _squashed(each) in map(_squashed, names)}

    if own := [each for each in piece.listings if exercise in meant_for(each)]:
        latest = sorted(own, key=lambda each: (each.is_from_a_panel, each.label == exercise))[-1:]
        return _Candidate(piece, Fit.NAMED_OTHERWISE if is_named else Fit.KERNEL_NAME, latest)
    free = {tuple(each.kernels): each for each in piece.listings if each.kernels and not meant_for(each)}
    if free and is_named:
        return _Candidate(piece, Fit.NAMED_OTHERWISE, list(free.values()))
    if free and not piece.named_for:
        folder = next(filter(None, (exercise_in(each, known) for each in piece.sent.own[-2::-1])), None)
        if folder == exercise or (is_the_only_one and not folder):
            return _Candidate(piece, Fit.ONLY_EXERCISE, list(free.values()))
    return None


def _squashed(name: str) -> str:
    return folded(name).replace("_", "").removesuffix("kernel")
