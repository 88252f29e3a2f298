"""The lines to look at for each kind of fault, the likeliest first."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from workbench.analysis.debugger.source_structure import SourceStructure
from workbench.core.job import Array
from workbench.core.origin import Element
from workbench.core.provenance import SourceOfInstruction

_MOST = 4


def likeliest(*lines: Iterable[int | None]) -> list[int]:
    return list(dict.fromkeys(line for each in lines for line in each if line))[:_MOST]


class Suspects:
    def __init__(self, element: Element) -> None:
        self._found, self._source = element.provenance, SourceStructure(element.source)
        self._store = self._found.instructions[int(self._found.writes[-1]["at"])]

    def of_writing(self) -> list[int]:
        """Who writes where."""
        return likeliest(self._guards([self._store])[:2], self._indexing([self._store]), self._guards([self._store]))

    def of_wrong_inputs(self, stray: Mapping[str, Array], others_were_loaded: bool) -> list[int]:
        loads = self._loads(stray)
        misplaced = self._indexing([self._store]) if stray.keys() == self._found.reads.keys() else []
        staged = [line for line in self._exchanges() if others_were_loaded]
        return likeliest(staged[:2], self._indexing(loads)[:3], misplaced[:1], self._guards(loads), misplaced, staged)

    def of_left_out(self, missed: Mapping[str, Array], were_loaded: bool) -> list[int]:
        loads, steps = self._loads(missed) or self._doing("reads"), self._doing("computes")
        if were_loaded:
            pairs = ([*self._source.guards(line)[:1], line, *self._source.guards(line)] for line in self._exchanges())
            return likeliest(*pairs, self._guards(steps)[:1], _lines(steps), [self._store.line])
        return likeliest(
            self._guards(loads)[:1], _lines(loads), _lines(steps), self._guards(loads), self._indexing(loads)
        )

    def of_repeats(self, repeated: Mapping[str, Array]) -> list[int]:
        loops = self._guards(loads := self._loads(repeated))[:1]
        settings = (line for loop in loops for line in self._source.definitions(loop))
        return likeliest(loops, settings, _lines(loads), self._exchanges(), self._indexing(loads))

    def of_arithmetic(self) -> list[int]:
        steps = _lines(self._doing("computes"))
        return likeliest(steps, [self._store.line], self._exchanges(), self._indexing(self._doing("reads")))

    def _doing(self, verb: str) -> list[SourceOfInstruction]:
        return [each for each in self._found.instructions if each.verb == verb and each.line]

    def _loads(self, of: Mapping[str, Array]) -> list[SourceOfInstruction]:
        """The instructions that read these elements, or if none did, others of their buffers."""
        found = list[int]()
        for buffer, reads in self._found.reads.items():
            own = reads["at"][np.isin(reads["index"], of.get(buffer, ()))]
            found += np.unique(own if len(own) else reads["at"]).tolist() * (buffer in of)
        return [self._found.instructions[at] for at in found]

    def _exchanges(self) -> Iterator[int]:
        """Where values pass between threads: shuffles, and every use of an array that they were staged in."""
        yield from _lines(self._doing("shuffles"))
        staged = [each for each in self._doing("stages") if each.memory != self._store.memory]
        for name in dict.fromkeys(each.memory.removesuffix(" (dynamic)") for each in staged):
            yield from self._source.uses(name)
        yield from _lines(staged)

    def _guards(self, instructions: list[SourceOfInstruction]) -> list[int]:
        return list(dict.fromkeys(guard for line in _lines(instructions) for guard in self._source.guards(line)))

    def _indexing(self, instructions: list[SourceOfInstruction]) -> list[int]:
        settings = (self._source.definitions(each.line, each.memory) for each in instructions if each.line)
        return list(dict.fromkeys([*_lines(instructions), *(line for each in settings for line in each)]))


def _lines(instructions: list[SourceOfInstruction]) -> list[int]:
    return sorted({each.line for each in instructions if each.line})
