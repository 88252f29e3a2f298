"""Times measured on a real card by `workbench bench --record`, for users who have none."""

import hashlib
import json
from dataclasses import replace

from workbench.compiler.source.text import code_digest
from workbench.core.operation import Operation, Values
from workbench.core.request import RunRequest
from workbench.core.timing import Timing
from workbench.ops.jobs import build_job, parameters_used, program_of
from workbench.ops.sizes import size_words
from workbench.system.cards import default_card, find_profile
from workbench.system.recordings import Key, shipped_recording
from workbench.system.recordings import Recording as Recording

LIBRARY = "(library)"


def key_of(request: RunRequest) -> Key:
    operation, variant, values = request.operation, request.variant, request.values
    launches = build_job(request, program=(program := program_of(request))).launches
    geometry = [(each.kernel, each.grid, each.block, each.shared, each.stream) for each in launches]
    digest = hashlib.sha256(json.dumps([code_digest(program.text), dict(program.defines), geometry]).encode())
    words = [*size_words(operation, values), *(f"{name}={values[name]}" for name in parameters_used(request))]
    return operation.name, variant.name, " ".join(words), digest.hexdigest()[:12]


def library_key(operation: Operation, values: Values) -> Key:
    return operation.name, LIBRARY, " ".join(size_words(operation, values)), ""


def recorded_time(request: RunRequest) -> Timing | None:
    """The shipped variant's time, if it was recorded at exactly these values."""
    recording = shipped_recording()
    if not is_for_the_usual_card() or not any(
        key[:2] == (request.operation.name, request.variant.name) for key in recording.times
    ):
        return None
    time = recording.times.get(key_of(replace(request, source=None)))
    return Timing(*time, (), recording.card) if time else None


def recorded_library_time(operation: Operation, values: Values) -> Timing | None:
    time = shipped_recording().times.get(library_key(operation, values)) if is_for_the_usual_card() else None
    return Timing(*time, (), shipped_card()) if time else None


def is_for_the_usual_card() -> bool:
    """Whether the recording may stand beside estimates, which can be for another card."""
    return default_card() == "H100" or find_profile().card.name in shipped_card()


def shipped_card() -> str:
    return shipped_recording().card
