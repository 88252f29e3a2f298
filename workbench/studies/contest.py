"""Our best kernels against the vendor's library, at the shapes that the performance page reports."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.model.run import Run
from workbench.ops.catalogue import operations
from workbench.ops.choosing import resolve
from workbench.ops.operation import Operation, Values
from workbench.ops.sizes import checked_values
from workbench.runner.pool import card_of
from workbench.studies.benchmark import Wanted, measure_at
from workbench.studies.peers import CEILINGS
from workbench.studies.recorded import LIBRARY, key_of, library_key


@dataclass
class Match:
    operation: Operation
    sizes: Values
    variant: str = "auto"
    """Once it has run, the variant that was chosen."""
    run: Run | None = None
    library_us: float | None = None


def _matches() -> Iterator[Match]:
    for inputs, outputs in ((785, 6000), (788, 6000), (6000, 784), (25088, 4096), (4096, 1024)):
        for batch in (1, 16, 256):
            yield Match(operations["linear"], {"batch": batch, "inputs": inputs, "outputs": outputs})
    for batch in (16, 256):
        yield Match(operations["linear_moments"], {"batch": batch, "inputs": 785, "outputs": 6000})
    yield Match(operations["matmul"], {**dict.fromkeys("mnk", 4096), "depth": 16}, "unguarded")
    for side in (1024, 4096, 4097):
        yield Match(operations["matmul"], dict.fromkeys("mnk", side))
    for label, sizes in operations["conv2d"].presets.items():
        if label.startswith("conv"):
            yield Match(operations["conv2d"], sizes)
    for rows, cols in ((8192, 1000), (4096, 4096), (1024, 50257), (1, 1 << 20)):
        yield Match(operations["softmax"], {"rows": rows, "cols": cols})
    for operation in (*(operations[name] for name in ("relu", "add", "dot", "max")), CEILINGS[0]):
        yield Match(operation, {"n": 1 << 26})
    yield Match(operations["transpose"], {"rows": 8192, "cols": 8192})


def contest() -> Iterator[Match]:
    """Both sides run on the same inputs, one after the other, and are timed by one method."""
    matches, shapes = list(_matches()), []
    for match in matches:
        operation, values = match.operation, checked_values(match.operation, match.sizes)
        variant, _ = resolve(operation, match.variant, values, card_of("gpu"))
        wanted: Wanted = {
            library_key(operation, values): (None, values),
            key_of(operation, variant, values): (variant, values),
        }
        match.variant = variant.name
        shapes.append((operation, values, wanted))
    waiting, library_us = iter(matches), None
    for each in measure_at(shapes):
        if each.label == LIBRARY:
            library_us = each.run.timing.median_us if each.run.timing else None
        else:
            match = next(waiting)
            match.run, match.library_us, library_us = each.run._without_arrays(), library_us, None
            yield match
