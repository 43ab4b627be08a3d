"""Linearisation: depth-first search for an order, and a reading of each line, that holds.

The plan is cut into blocks, which run one after another. Inside a block, an action may go before
any that it overlaps. No state is explored twice with the same actions left.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple, TypeAlias

from satplan.model.components import strong_components
from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.conflicts import Span, clusters, interferences
from satplan.plans.readings import Readings
from satplan.semantics.actions import Changes, Interpreter
from satplan.semantics.interference import DELETES, READS, Modes, users_by_fact

MAX_DEAD_ENDS = 100_000
"""Some seconds of search. Whether any order helps is NP-complete."""
MAX_BLOCK = 2_000
"""Memory grows with the square of a block's size, so a larger one is tried in one order only."""

Reading: TypeAlias = tuple[int, Step]
"""A line of the plan, by its place in running order, and its reading."""


class Linearisation(NamedTuple):
    """An order of a plan's lines, and whether it holds."""

    readings: list[Reading]
    """The whole plan if it holds, and otherwise the longest start that could run."""
    holds: bool
    decided: bool


class _Frame(NamedTuple):
    block: int
    left: tuple[int, ...]
    digest: int
    changes: Changes
    untried: Iterator[Reading]


def independent_blocks(spans: Sequence[Span], accesses: Sequence[Modes]) -> list[list[int]]:
    """Groups of overlapping actions that no chain of conflicts joins, and that so commute.

    In a block, those that may delete least of what the others read are tried first.
    """
    blocks = []
    for cluster in clusters(spans):
        rivals: dict[int, list[int]] = {action: [] for action in cluster}
        harm = dict.fromkeys(cluster, 0)
        for modes in users_by_fact((action, accesses[action]) for action in cluster):
            first, readers = min(modes), sum(mode & READS for mode in modes.values())
            for action, mode in modes.items():
                rivals[first].append(action)
                rivals[action].append(first)
                harm[action] += readers - (mode & READS) if mode & DELETES else 0
        for block in sorted(strong_components(rivals), key=min):
            blocks.append(sorted(block, key=lambda at: (spans[at].begin, harm[at], at)))
    return blocks


class LinearisationSearch:
    """The search. With `conflict_free`, it skips readings that interfere with others."""

    def __init__(
        self, model: Model, calls: Sequence[Atom], spans: Sequence[Span], conflict_free: bool
    ) -> None:
        self._calls, self._spans, self._conflict_free = calls, spans, conflict_free
        self._run, self._readings = Interpreter(model), Readings(model)
        self._chosen: list[Reading] = []
        self._cluster_starts = {at: cluster[0] for cluster in clusters(spans) for at in cluster}
        draw: Callable[[int], int] = Random(0).getrandbits
        self._keys: defaultdict[object, int] = defaultdict(lambda: draw(128))

    def search(self, blocks: Sequence[Sequence[int]]) -> Linearisation:
        whole = all(len(block) <= MAX_BLOCK for block in blocks)
        cut = [[block] if len(block) <= MAX_BLOCK else [[at] for at in block] for block in blocks]
        blocks = [*chain.from_iterable(cut), ()]
        path = [_Frame(0, tuple(blocks[0]), 0, (), self._choices(blocks[0]))]
        explored: set[object] = set()
        longest: list[Reading] = []
        dead_ends = 0
        while path and dead_ends < MAX_DEAD_ENDS:
            block, left, digest, entered_by, untried = path[-1]
            if not left and self._run.at_goal():
                return Linearisation(self._chosen, holds=True, decided=whole)
            if (reading := next(untried, None)) is None:
                if len(self._chosen) > len(longest):
                    longest = list(self._chosen)
                self._run.undo(entered_by)
                del path[-1], self._chosen[-1:]
                dead_ends += 1
            elif (changes := self._run.attempt(reading[1])) is not None:
                self._chosen.append(reading)
                digest ^= self._digest(changes)
                left = tuple([line for line in left if line != reading[0]])
                if not left:
                    block, left = block + 1, tuple(blocks[block + 1])
                key = left, digest, self._under_way(left[0]) if left else ()
                untried = self._choices(() if key in explored else left)
                path.append(_Frame(block, left, digest, changes, untried))
                explored.add(key)
        return Linearisation(longest, holds=False, decided=whole and not path)

    def _digest(self, changes: Changes) -> int:
        """Zobrist's hash: a key for each true fact, and for each number with its value."""
        digest = 0
        for atom, change in changes:
            if isinstance(change, bool):
                digest ^= self._keys[atom]
            else:
                digest ^= self._keys[atom, change.old] ^ self._keys[atom, change.new]
        return digest

    def _choices(self, left: Sequence[int]) -> Iterator[Reading]:
        if not left:
            return
        first, due = min(left), min(self._spans[line].end for line in left)
        # Repeats that run together are interchangeable.
        tried = set()
        for line in left:
            call, span = self._calls[line], self._spans[line]
            if (line == first or span.begin < due) and (call, span) not in tried:
                tried.add((call, span))
                only = self._readings.only(call)
                for step in [only] if only else self._readings.applicable(call, self._run):
                    steps = [*(other for _, other in self._under_way(line)), step]
                    if len(steps) == 1 or not any(interferences(self._run.model, steps)):
                        yield line, step

    def _under_way(self, line: int) -> tuple[Reading, ...]:
        if not self._conflict_free:
            return ()
        spans, earlier = self._spans, self._chosen[self._cluster_starts[line] :]
        return tuple([reading for reading in earlier if spans[reading[0]].overlaps(spans[line])])
