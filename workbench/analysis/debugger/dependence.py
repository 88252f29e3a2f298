"""Which inputs an element of the NumPy reference depends on, found by changing some and running it again."""

import bisect
import contextlib
import time
from collections.abc import Callable, Mapping

import numpy as np

from workbench.core.formats import kind_of
from workbench.core.job import Array
from workbench.core.origin import Dependence
from workbench.core.reference import Reference

_MOST_SECONDS = 10.0
# Evenly spaced elements are tried one by one, for this long or this often, and after that by a sample.
_SECONDS_TO_CONFIRM, _ALWAYS_CONFIRMED = 0.25, 128
_PROBES = 8
_NOISE, _JITTER = 1e-11, 1e-4


def dependence_of(
    reference: Reference,
    outputs: slice,
    reached: Mapping[str, Array],
    is_steered: bool,
    is_oblivious: bool,
    is_wrong: bool,
) -> Dependence | None:
    """`outputs` are the element's places in the flat output. `reached` names every input that is to be searched.

    Where data steers the kernel's stores, as in a histogram, any input could come to matter. Then one counts only if
    both raising and lowering it change the element.
    """
    try:
        probe = _Probe(reference, outputs, all if is_steered else any, is_oblivious)
    except ValueError:
        return None
    missed, stray, notes = dict[str, Array](), dict[str, Array](), list[str]()
    for name, used in reached.items():
        others = np.delete(np.arange(reference.inputs[name].size), used)
        if (found := _Search(probe, name, is_thorough=True).among(others, notes)) is not None:
            missed[name] = found
    if reached and not missed:
        return None
    for name in missed if is_wrong else ():
        # A sample may pass over a stray element, but never accuses a sound one.
        search = _Search(probe, name, is_thorough=False)
        if (found := search.among(reached[name], [])) is not None and not search.is_cut_short:
            # Where nothing of an input matters, the reference may be flat here, or ignore its argument.
            is_telling = len(missed[name]) or (
                len(found) and (is_oblivious or kind_of(reference.inputs[name].dtype) == "f")
            )
            stray |= {name: np.setdiff1d(reached[name], found)} if is_telling else {}
    missed, stray = ({name: each for name, each in found.items() if len(each)} for found in (missed, stray))
    return Dependence(missed, stray, list(dict.fromkeys(notes)))


def counted_again(reference: Reference, outputs: slice, reads: Mapping[str, Array], value: float) -> dict[str, Array]:
    """The elements that reached a value by more ways than others, if counting them so often gives that value."""
    for name in reference.inputs.keys() & reads.keys():
        inputs, own = reference.widened(), reads[name]
        if (times := own["times"] / own["times"].min()).max() > 1:
            flat = inputs[name].reshape(-1)
            flat[own["index"]] = flat[own["index"]] * times
            with contextlib.suppress(ValueError):
                if np.allclose(reference(inputs)[outputs], value, 1e-3, 0):
                    return {name: own["index"][times > 1]}
    return {}


class _Probe:
    def __init__(self, reference: Reference, outputs: slice, rule: Callable[..., bool], is_oblivious: bool) -> None:
        self._reference, self._outputs, self._rule, self._is_oblivious = reference, outputs, rule, is_oblivious
        self.rng, self._deadline = np.random.default_rng(0), time.monotonic() + _MOST_SECONDS
        self._inputs = reference.widened()
        for each in self._inputs.values() if is_oblivious else ():
            each[...] = np.where(each == 0, 1, each) if each.dtype.kind in "iu" and each.ndim else each
        usual = reference(self._inputs)
        # A zero would hide whatever it is multiplied by. Move it a little, unless the reference jumps at that.
        jittered = {name: self._jittered(each) for name, each in self._inputs.items()}
        if any(jittered[name] is not each for name, each in self._inputs.items()):
            nearby = reference(jittered)
            if np.allclose(nearby, usual, rtol=0.05, atol=0.05 * float(np.abs(usual).max(initial=0)) + _JITTER):
                self._inputs, usual = jittered, nearby
        self._usual = usual[outputs]
        self._changed: dict[str, list[Array]] = {}

    def matter(self, name: str, indices: Array) -> bool:
        """Whether any of these elements does."""
        if time.monotonic() > self._deadline:
            raise TimeoutError
        if name not in self._changed:
            self._changed[name] = self._raised_and_lowered(self._inputs[name].reshape(-1))
        return bool(len(indices)) and self._rule(self._moves(name, indices, each) for each in self._changed[name])

    def _moves(self, name: str, indices: Array, values: Array) -> bool:
        flat = self._inputs[name].reshape(-1)
        before, flat[indices] = flat[indices], values[indices]
        try:
            now = self._reference(self._inputs)[self._outputs]
        finally:
            flat[indices] = before
        if now.dtype.kind != "f":
            return bool((now != self._usual).any())
        return not np.isclose(now, self._usual, _NOISE, 0, equal_nan=True).all()

    def _jittered(self, array: Array) -> Array:
        if array.dtype.kind != "f" or array.all():
            return array
        return np.where(array == 0, _JITTER * _scale(array) * self.rng.uniform(0.5, 1, array.shape), array)

    def _raised_and_lowered(self, flat: Array) -> list[Array]:
        if flat.dtype.kind == "b":
            return [~flat]
        if flat.dtype.kind in "fc":
            change = _scale(flat) * self.rng.uniform(3, 6, len(flat))
            return [np.nan_to_num(flat, posinf=0, neginf=0) + way * change for way in (1, -1)]
        if flat.dtype.kind not in "iu":
            raise ValueError("It holds no numbers.")
        # Integers that may be indices keep to their own range.
        low = min(int(flat.min()), np.iinfo(flat.dtype).max - 2)
        high = max(int(flat.max()), low + 2)
        if self._is_oblivious:
            limits, beyond = np.iinfo(flat.dtype), int(self.rng.integers(1, 8))
            low, high = max(low - beyond, limits.min), min(high + beyond, limits.max)
        return [np.where(flat == end, end + inward, end).astype(flat.dtype) for end, inward in ((high, -1), (low, 1))]


def _scale(array: Array) -> float:
    return float(np.abs(array[np.isfinite(array)]).max(initial=0)) or 1.0


class _Search:
    """Finds the first two elements that matter by halving, and follows their spacing as far as it holds."""

    def __init__(self, probe: _Probe, name: str, is_thorough: bool) -> None:
        self._probe, self._name, self._is_thorough = probe, name, is_thorough
        self._found, self._confirmed, self._seconds = [np.zeros(0, np.int64)], 0, 0.0
        self.is_cut_short = self._is_sampled = False

    def among(self, candidates: Array, notes: list[str]) -> Array | None:
        """Those that matter, or None where the reference refuses other values. Adds any doubts to `notes`."""
        try:
            self._search(candidates)
        except ValueError:
            notes.append("The reference refuses other values in some inputs, so those were not searched.")
            return None
        except TimeoutError:
            self.is_cut_short = True
            notes.append(f"The search of the reference was stopped after {_MOST_SECONDS:g} s, so more may be missed.")
        notes += ["What it never used was confirmed by a sample."] * self._is_sampled
        return np.unique(np.concatenate(self._found))

    def _search(self, left: Array) -> None:
        while self._matter(left):
            left = left[self._first(left, may_be_near=len(self._found) > 1) :]
            self._found.append(left[:1])
            if not self._matter(left[1:]):
                break
            spacing = 1 + self._first(left[1:], may_be_near=True)
            self._found.append(run := self._run(left[spacing::spacing]))
            left = np.setdiff1d(left[spacing:], run, assume_unique=True)

    def _matter(self, indices: Array) -> bool:
        return self._probe.matter(self._name, indices)

    def _first(self, indices: Array, may_be_near: bool) -> int:
        """The position of the first that matters, given that one does."""
        start, stop = 0, 1 if may_be_near else len(indices)
        while stop < len(indices) and not self._matter(indices[start:stop]):
            start, stop = stop, min(8 * stop, len(indices))
        return bisect.bisect(range(stop), False, start, stop - 1, key=lambda at: self._matter(indices[start : at + 1]))

    def _goes_on_confirming(self, seconds: float) -> bool:
        if not self._is_thorough:
            return self._confirmed < 4 * _PROBES
        return self._confirmed < _ALWAYS_CONFIRMED or self._seconds + seconds < _SECONDS_TO_CONFIRM

    def _run(self, indices: Array) -> Array:
        """Those that matter, up to the first that does not. The first does."""
        started, count = time.monotonic(), 1

        def fails(position: int) -> bool:
            return not self._matter(indices[position : position + 1])

        while count < len(indices) and (count < _PROBES or self._goes_on_confirming(time.monotonic() - started)):
            if fails(count):
                indices = indices[:count]
            count, self._confirmed = count + 1, self._confirmed + 1
        self._seconds += time.monotonic() - started
        if count >= len(indices):
            return indices
        end = bisect.bisect(range(len(indices)), False, count, key=fails) if fails(len(indices) - 1) else len(indices)
        if end == count or any(map(fails, self._probe.rng.integers(count, end, _PROBES))):
            return indices[:count]
        self._is_sampled = True
        return indices[:end]
