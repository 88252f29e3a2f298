"""cuBLAS's routines that course files take for their reference, computed by NumPy. Matrices are column-major."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from workbench.backends.context import Error, Span
from workbench.core.formats import BFLOAT16
from workbench.core.job import Array
from workbench.programs.session.calls import Failure
from workbench.programs.session.copies import Place
from workbench.programs.session.streams import Stream

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

# By cudaDataType, and then by cublasComputeType_t.
_INT32, _BFLOAT16 = 10, 14
_TYPES = {0: "f4", 1: "f8", 2: "f2", 3: "i1", _INT32: "i4", _BFLOAT16: "u2"}
_SCALARS = {64: 2, 70: 1, 72: 10}
_FLOPS_PER_US, _LAUNCH_US = 45e6, 5.0
_NOTE = "cuBLAS's results are NumPy's, and its times are estimates."


class _Matrix(NamedTuple):
    place: Place
    kind: int
    is_transposed: bool = False


class Blas:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def gemm(
        self,
        stream: int,
        m: int,
        n: int,
        k: int,
        batches: int,
        arithmetic: int,
        alpha: int,
        beta: int,
        *operands: Sequence[int],
    ) -> None:
        scalar = arithmetic if arithmetic in _TYPES else _SCALARS.get(arithmetic, 0)
        scale, keep = self._scalar(alpha, scalar), self._scalar(beta, scalar)
        for batch in range(batches):
            sides = zip(operands, ((m, k), (k, n), (m, n)), "ABC", strict=True)
            a, b, c = (self._operand(each, *shape, name, batch) for each, shape, name in sides)
            self._compute(stream, c, [a, b], keep, lambda a, b: scale * (a @ b), 2 * m * n * k)

    def geam(self, stream: int, m: int, n: int, alpha: int, beta: int, *operands: Sequence[int]) -> None:
        factors = [self._scalar(each, operands[2][1]) for each in (alpha, beta)]
        terms = {at: self._operand(operands[at], m, n, "AB"[at]) for at in range(2) if factors[at]}

        def total(*matrices: Array) -> Any:
            return sum(factors[at] * each for at, each in zip(terms, matrices, strict=True))

        self._compute(stream, self._operand(operands[2], m, n, "C"), list(terms.values()), 0, total, 2 * m * n)

    def gemv(
        self,
        stream: int,
        kind: int,
        is_transposed: int,
        m: int,
        n: int,
        alpha: int,
        a: int,
        lda: int,
        x: int,
        x_step: int,
        beta: int,
        y: int,
        y_step: int,
    ) -> None:
        (rows, columns), scale = (n, m) if is_transposed else (m, n), self._scalar(alpha, kind)
        inputs = [
            self._operand([a, kind, lda, 0, is_transposed], rows, columns, "A"),
            self._vector(x, kind, columns, x_step),
        ]
        self._compute(
            stream,
            self._vector(y, kind, rows, y_step),
            inputs,
            self._scalar(beta, kind),
            lambda a, x: scale * (x @ a.T),
            2 * m * n,
        )

    def axpy(self, stream: int, kind: int, n: int, alpha: int, x: int, x_step: int, y: int, y_step: int) -> None:
        scale = self._scalar(alpha, kind)
        self._compute(
            stream, self._vector(y, kind, n, y_step), [self._vector(x, kind, n, x_step)], 1, lambda x: scale * x, 2 * n
        )

    def scal(self, stream: int, kind: int, n: int, alpha: int, x: int, step: int) -> None:
        vector, scale = self._vector(x, kind, n, step), self._scalar(alpha, kind)
        self._compute(stream, vector, [vector], 0, lambda x: scale * x, n)

    def dot(self, stream: int, kind: int, n: int, x: int, x_step: int, y: int, y_step: int, result: int) -> None:
        inputs = [self._vector(x, kind, n, x_step), self._vector(y, kind, n, y_step)]
        self._compute(stream, self._number(result, kind, "writes"), inputs, 0, lambda x, y: x.astype("f8") @ y.T, 2 * n)

    def nrm2(self, stream: int, kind: int, n: int, x: int, step: int, result: int) -> None:
        self._compute(
            stream, self._number(result, kind, "writes"), [self._vector(x, kind, n, step)], 0, np.linalg.norm, 2 * n
        )

    def copy(self, stream: int, kind: int, n: int, x: int, x_step: int, y: int, y_step: int) -> None:
        self._compute(stream, self._vector(y, kind, n, y_step), [self._vector(x, kind, n, x_step)], 0, np.asarray, n)

    def asum(self, stream: int, kind: int, n: int, x: int, step: int, result: int) -> None:
        inputs = [self._vector(x, kind, n, step)]
        self._compute(stream, self._number(result, kind, "writes"), inputs, 0, lambda x: abs(x).sum(dtype="f8"), n)

    def extreme(self, stream: int, kind: int, n: int, x: int, step: int, result: int, sign: int) -> None:
        """The place, from 1, of the largest magnitude, or with a negative sign of the smallest."""
        place, inputs = self._number(result, _INT32, "writes"), [self._vector(x, kind, n, step)]
        self._compute(stream, place, inputs, 0, lambda x: x.size and np.argmax(sign * abs(x)) + 1, n)

    def _compute(
        self,
        stream: int,
        output: _Matrix,
        inputs: Sequence[_Matrix],
        keep: float,
        function: Callable[..., Any],
        flops: int,
    ) -> None:
        """The output becomes the function of the inputs, plus `keep` times what it held."""
        session = self._session
        session.notes[_NOTE] = None

        def perform(on: Stream) -> None:
            touched = [part for each in inputs for part in each.place.footprints("reads")]
            session.streams.enqueue(on, _LAUNCH_US + flops / _FLOPS_PER_US, touched + output.place.footprints("writes"))
            if output.place.allocation is None:
                session.streams.wait_for(on)
            with np.errstate(all="ignore"):
                result = function(*map(self._read, inputs)) + (keep * self._read(output) if keep else 0)
                self._write(output, np.asarray(result))

        if output.place.span.extent:
            session.streams.submit(stream, perform)

    def _operand(self, operand: Sequence[int], rows: int, columns: int, name: str, batch: int = 0) -> _Matrix:
        address, kind, leading, step, is_transposed = operand
        if kind not in _TYPES:
            self._session.refuse(f"{self._session.site.call} with this data type")
        (rows, columns), size = (columns, rows) if is_transposed else (rows, columns), np.dtype(_TYPES[kind]).itemsize
        if min(rows, columns) < 0 or leading < max(1, rows):
            said = (
                f"{self._session.site.call}'s {name} has columns of {rows:,}, and a leading dimension of {leading:,}."
            )
            raise Failure(Error.InvalidValue, f"{said} cuBLAS stores a matrix column by column.")
        span = Span(address + batch * step * size, rows * size, columns, leading * size)
        place = self._session.copies.place(span, "uses", is_device=True) if span.extent else Place(span, None)
        return _Matrix(place, kind, bool(is_transposed))

    def _vector(self, address: int, kind: int, n: int, step: int) -> _Matrix:
        """As a matrix of one row."""
        if step < 1:
            self._session.refuse(f"{self._session.site.call} with a step below 1")
        return self._operand([address, kind, step, 0, 0], 1, max(0, n), "vector")

    def _number(self, address: int, kind: int, verb: str) -> _Matrix:
        return _Matrix(self._session.copies.place(Span(address, np.dtype(_TYPES[kind]).itemsize), verb), kind)

    def _scalar(self, address: int, kind: int) -> Any:
        return self._read(self._number(address, kind, "reads")).item()

    def _read(self, matrix: _Matrix) -> Array:
        span, dtype = matrix.place.span, np.dtype(_TYPES[matrix.kind])
        raw = self._session.copies.read(matrix.place) if span.extent else np.zeros(0, np.uint8)
        values = raw.view(dtype).reshape(span.height, span.width // dtype.itemsize)
        if matrix.kind == _BFLOAT16:
            values = values.view(BFLOAT16).astype(np.float32)
        values = values.astype(
            np.float64 if dtype.kind == "i" else np.promote_types(values.dtype, np.float32), copy=False
        )
        return values if matrix.is_transposed else values.T

    def _write(self, matrix: _Matrix, values: Array) -> None:
        span, dtype = matrix.place.span, np.dtype(_TYPES[matrix.kind])
        values = np.broadcast_to(values, (span.width // dtype.itemsize, span.height)).T
        if matrix.kind == _BFLOAT16:
            bits = values.astype(np.float32).view(np.uint32)
            values = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        self._session.copies.write(matrix.place, np.ascontiguousarray(values, dtype).reshape(-1).view(np.uint8))
