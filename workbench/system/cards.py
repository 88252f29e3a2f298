"""Cards' profiles as files: those that are shipped, and those that `workbench calibrate` saves."""

import json
import math
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from workbench.core.card import Card
from workbench.core.profile import Profile, Rates
from workbench.system.folders import data_file, data_folder, write_atomically

_VERSION = 1
_SHIPPED = Path(__file__).with_name("profiles")


def default_card() -> str:
    return os.environ.get("WORKBENCH_CARD") or "H100"


def saved_path(name: str) -> Path:
    return data_file(f"cards/{_plain(name)}.json")


def find_profile(card: str | os.PathLike[str] | None = None) -> Profile:
    """By its name, in any case, or by its file. One that was saved here comes before a shipped namesake."""
    if not isinstance(card := card or default_card(), str | os.PathLike):
        raise ValueError(f"card must be a card's name or its file, not {card!r}.")
    if str(card).lower().endswith(".json"):
        return _read(Path(card))
    known = _known()
    if (path := known.get(_plain(str(card)))) is None:
        raise ValueError(
            f"There is no card {card!r}. Choose from {', '.join(known).upper()}, or give a profile's file."
        )
    return _read(path)


def profile_for(card: Card) -> Profile | None:
    """That of a card that is at hand."""
    path = _known().get(_plain(card.name))
    profiles = [_read(path)] if path else map(_read, sorted(_SHIPPED.glob("*.json")))
    return next((each for each in profiles if path or _plain(each.card.name) in _plain(card.name)), None)


def save_profile(profile: Profile, path: Path) -> None:
    rates = {name: float(f"{value:.4g}") for name, value in asdict(profile.rates).items()}
    stored = {"version": _VERSION, "measured": profile.is_measured, "card": asdict(profile.card), "rates": rates}
    write_atomically(path, json.dumps(stored, indent=1).encode() + b"\n")


def _known() -> dict[str, Path]:
    return {each.stem: each for folder in (_SHIPPED, data_folder() / "cards") for each in sorted(folder.glob("*.json"))}


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _read(path: Path) -> Profile:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            raise ValueError("it comes from a newer workbench")
        limits: dict[str, Any] = {name: tuple(e) if isinstance(e, list) else e for name, e in stored["card"].items()}
        card = Card(**limits)
        numbers = {**stored["rates"], "multiprocessors": card.multiprocessors, "capability": card.architecture}
        if wrong := [name for name, each in numbers.items() if not 0 < each < math.inf]:
            raise ValueError(f"its {wrong[0]} is not a positive number")
        return Profile(card, Rates(**stored["rates"]), bool(stored["measured"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} cannot be read as a card's profile: {cause}.") from None
