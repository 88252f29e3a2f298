"""Times measured on a real card by `workbench bench --record`, for users who have none."""

import datetime
import functools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from workbench.compiler.text import code_digest, included_files
from workbench.model.folders import write_atomically
from workbench.model.timing import Timing
from workbench.ops.operation import Operation, Values, Variant

SHIPPED = Path(__file__).with_name("recorded_h100.json")
_VERSION = 1
_KEY = ("op", "variant", "sizes", "code")


def identity(operation: Operation, variant: Variant, values: Values) -> dict[str, Any]:
    """Everything that a time depends on. A parameter that the source never mentions is left out."""
    source = variant.source
    text = "".join([source, *included_files(source).values()])
    unused = {parameter.name for parameter in operation.parameters if parameter.macro not in text}
    sizes = {name: value for name, value in values.items() if name not in unused}
    return {"op": operation.name, "variant": variant.name, "sizes": sizes, "code": code_digest(source)}


def recorded_time(operation: Operation, variant: Variant, values: Values) -> Timing | None:
    """Of the variant as shipped, if it was recorded at exactly these values."""
    return _shipped().get(_key(identity(operation, variant, values)))


def write_recording(path: Path, card: str, rows: Iterable[dict[str, Any]]) -> None:
    head = json.dumps({"version": _VERSION, "card": card, "date": datetime.date.today().isoformat()})
    lines = ",\n".join(map(json.dumps, rows))
    write_atomically(path, f'{head[:-1]}, "times": [\n{lines}\n]}}\n'.encode())


@functools.cache
def _shipped() -> dict[str, Timing]:
    recording = json.loads(SHIPPED.read_text(encoding="utf-8"))
    return {_key(row): Timing(row["us"], row["spread_us"], (), recording["card"]) for row in recording["times"]}


def _key(row: dict[str, Any]) -> str:
    return json.dumps([row[name] for name in _KEY], sort_keys=True)
