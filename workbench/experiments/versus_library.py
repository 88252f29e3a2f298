"""Our best kernels against the vendor's library, at the shapes that the performance page reports."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from workbench.analysis.peers import CEILINGS
from workbench.analysis.recorded import LIBRARY, key_of, library_key
from workbench.core.operation import Operation, Values
from workbench.core.result import Run, without_arrays
from workbench.experiments.benchmark import Wanted, measure_at
from workbench.ops.auto import by_estimate, profile_of
from workbench.ops.catalogue import operations
from workbench.ops.choosing import resolve
from workbench.ops.number_formats import in_format
from workbench.ops.sizes import checked_values
from workbench.runner.pool import card_of


@dataclass
class LibraryComparison:
    operation: Operation
    sizes: Values
    variant: str = "auto"
    """Once it has run, the variant that was chosen."""
    run: Run | None = None
    routes: Mapping[str, float] = field(default_factory=dict)
    """The microseconds of each of the library's ways."""

    @property
    def library_us(self) -> float | None:
        return min(self.routes.values(), default=None)


def _shapes() -> Iterator[LibraryComparison]:
    for inputs, outputs in ((785, 6000), (788, 6000), (6000, 784), (25088, 4096), (4096, 1024)):
        for batch in (1, 16, 256):
            yield LibraryComparison(operations["linear"], {"batch": batch, "inputs": inputs, "outputs": outputs})
    for batch in (16, 256):
        yield LibraryComparison(operations["linear_moments"], {"batch": batch, "inputs": 785, "outputs": 6000})
    yield LibraryComparison(operations["matmul"], {**dict.fromkeys("mnk", 4096), "depth": 16}, "unguarded")
    for side in (1024, 4096, 4097):
        yield LibraryComparison(operations["matmul"], dict.fromkeys("mnk", side))
    for label, sizes in operations["conv2d"].presets.items():
        if label.startswith("conv"):
            yield LibraryComparison(operations["conv2d"], sizes)
    for rows, cols in ((8192, 1000), (4096, 4096), (1024, 50257), (1, 1 << 20)):
        yield LibraryComparison(operations["softmax"], {"rows": rows, "cols": cols})
    for operation in (*(operations[name] for name in ("relu", "add", "dot", "max")), CEILINGS[0]):
        yield LibraryComparison(operation, {"n": 1 << 26})
    yield LibraryComparison(operations["transpose"], {"rows": 8192, "cols": 8192})
    yield LibraryComparison(operations["scan"], {"n": 1 << 26})
    yield from _of_a_transformer()


def _of_a_transformer() -> Iterator[LibraryComparison]:
    matmul, linear, attention = (in_format(operations[each], "bfloat16") for each in ("matmul", "linear", "attention"))
    for side in (4096, 4097):
        yield LibraryComparison(matmul, dict.fromkeys("mnk", side))
    for batch in (256, 4096):
        yield LibraryComparison(linear, {"batch": batch, "inputs": 785, "outputs": 6000})
    for operation in (operations["attention"], attention):
        for shape in ((2, 16, 4096, 128, 1), (2, 16, 4096, 128, 0), (8, 12, 1024, 64, 1)):
            yield LibraryComparison(operation, dict(zip(operation.sizes, shape, strict=True)))
    for rows, cols in ((16384, 768), (16384, 785), (4096, 8192)):
        yield LibraryComparison(operations["layernorm"], {"rows": rows, "cols": cols})
        yield LibraryComparison(CEILINGS[0], {"n": rows * cols})  # a short copy does not reach a long one's rate


def versus_library() -> Iterator[LibraryComparison]:
    """Time ours and the library's at each shape: in turn, on the same inputs, by one method."""
    comparisons, shapes = list(_shapes()), []
    for compared in comparisons:
        operation, values = compared.operation, checked_values(compared.operation, compared.sizes)
        request = by_estimate(resolve(operation, compared.variant, values, card_of("gpu")), profile_of("gpu"))
        wanted: Wanted = {library_key(operation, values): None, key_of(request): request}
        compared.variant = request.variant.name
        shapes.append((operation, values, wanted))
    waiting = iter(comparisons)
    routes: Mapping[str, float] = {}
    for each in measure_at(shapes):
        if each.label == LIBRARY:
            routes = each.routes
        else:
            compared = next(waiting)
            compared.run, compared.routes, routes = without_arrays(each.run), routes, {}
            yield compared
