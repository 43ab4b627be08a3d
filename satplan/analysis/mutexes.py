"""Pairs of facts that never hold together, by h² reachability over bit rows (Haslum and Geffner).

Conditional adds may all fire, conditional deletes may not, and negative and derived conditions
may hold. Each of these only makes more pairs reachable, so every mutex found is true.
"""

from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from satplan.grounding.rows import Bools, Ints, Rows, run_starts
from satplan.grounding.task import Task

Words: TypeAlias = NDArray[np.uint64]

MAX_FACTS = 20_000
"""The matrix of pairs takes 50 MB at this size."""
BLOCK_WORDS = 1 << 17
"""Actions are handled in blocks whose rows fit the processor's cache."""
MAX_LAYER_BLOCKS = 60
"""Deep tasks get further blocks, so that one sweep carries pairs through many layers."""
MAX_COVER_WORK = 400_000
"""Bit-set operations spent on cliques. Mutexes left uncovered only make a formula weaker."""


class Mutexes:
    def __init__(self, together: Words) -> None:
        self._together = together

    def conflicts(self, facts: Ints) -> Bools:
        """A row for each of the facts: those that never hold beside it."""
        return ~_unpacked(self._together[facts], len(self._together))

    def among(self, facts: Ints) -> "Mutexes":
        """For a task that keeps only these facts."""
        if len(facts) == len(self._together):
            return self
        blocks = np.array_split(facts, 1 + len(facts) // 1024)
        return Mutexes(np.vstack([_packed(~self.conflicts(b)[:, facts]) for b in blocks]))

    @cached_property
    def cliques(self) -> Rows:
        """Sets of facts of which at most one holds, chosen greedily to cover the pairs."""
        count = len(self._together)
        everything = (1 << count) - 1
        neighbours = [
            ~int.from_bytes(row.tobytes(), "little") & everything & ~(1 << fact)
            for fact, row in enumerate(self._together)
        ]
        uncovered = neighbours.copy()
        cliques: list[list[int]] = []
        work = 0
        pending = list(range(count))
        # One clique for each fact in turn, so that the work limit leaves no fact bare.
        while (pending := [f for f in pending if uncovered[f]]) and work < MAX_COVER_WORK:
            served = 0
            for fact in pending:
                if not uncovered[fact] or served >> fact & 1:
                    continue
                clique, members, candidates = [fact], 1 << fact, neighbours[fact]
                gains = uncovered[fact]
                while choices := candidates & uncovered[fact] or candidates & gains:
                    clique.append(member := choices.bit_length() - 1)
                    members |= 1 << member
                    candidates &= neighbours[member]
                    gains |= uncovered[member]
                for member in clique:
                    uncovered[member] &= ~members
                served |= members
                cliques.append(clique)
                work += len(clique)
        lengths = np.array([len(clique) for clique in cliques], np.int64)
        return Rows(lengths, np.array([f for clique in cliques for f in clique], np.int64))


def sweep_work(task: Task) -> int:
    """The machine words that one sweep over all actions touches."""
    return (task.size + 64 * task.state_size) * (task.state_size // 64 + 1)


def find_mutexes(task: Task, action_layers: Ints) -> tuple[Mutexes, Bools]:
    """Sweeps the actions in the order of their relaxed layers until no pair is new.

    Also tells which actions have preconditions that can hold together.
    """
    count = task.state_size
    needs = task.preconditions
    needs = needs.where((needs.values & 1 == 0) & ~task.is_derived(needs.values))
    adds = task.effects.where(task.effects.values & 1 == 0)
    deletes = task.sure_effects.where(task.sure_effects.values & 1 == 1)
    needs, adds, deletes = (
        Rows.grouped(rows.owners, rows.values >> 1, len(rows)) for rows in (needs, adds, deletes)
    )
    # A last row holds the facts reached at all. Every action starts from it.
    together = _packed(task.init[None, :]) * np.append(task.init, True)[:, None]
    order = action_layers.argsort(kind="stable")
    pieces = 1 + len(order) * together.shape[1] // BLOCK_WORDS
    pieces = (
        max(pieces, min(int(action_layers[order[-1]]) + 1, MAX_LAYER_BLOCKS)) if len(order) else 1
    )
    blocks = [_Block(part, needs, adds, deletes) for part in np.array_split(order, pieces)]
    usable = np.zeros(task.action_count, bool)
    changed = np.ones(count + 1, bool)
    while changed.any():
        before = together.copy()
        for block in blocks:
            block.sweep(together, changed, usable)
        changed = (together != before).any(axis=1)
    return Mutexes(together[:count]), usable


class _Block:
    def __init__(self, actions: Ints, needs: Rows, adds: Rows, deletes: Rows) -> None:
        self._actions = actions
        self._needs, self._adds, self._deletes = (r.take(actions) for r in (needs, adds, deletes))

    def sweep(self, together: Words, changed: Bools, usable: Bools) -> None:
        """What holds beside all preconditions and is not deleted holds beside each add."""
        stale = self._needs.count(changed[self._needs.values]) > 0
        rows = (stale | (self._needs.lengths == 0) & changed[-1]).nonzero()[0]
        if not len(rows):
            return
        needs, adds, deletes = (r.take(rows) for r in (self._needs, self._adds, self._deletes))
        beside = np.tile(together[-1], (len(rows), 1))
        for place in range(int(needs.lengths.max())):
            longer = (needs.lengths > place).nonzero()[0]
            if len(longer) == len(rows):
                beside &= together[needs.values[needs.starts + place]]
            else:
                beside[longer] &= together[needs.values[needs.starts[longer] + place]]
        unmet = beside[needs.owners, needs.values >> 6] & _bit(needs.values) == 0
        applicable = needs.count(unmet) == 0
        usable[self._actions[rows[applicable]]] = True
        adds = adds.where(applicable[adds.owners])
        if not len(adds.values):
            return
        # Distinct bits are cleared and set by arithmetic, for which `at` has a fast path.
        flat, width = beside.ravel(), beside.shape[1]
        words = deletes.owners * width + (deletes.values >> 6)
        np.subtract.at(flat, words, flat[words] & _bit(deletes.values))
        words = adds.owners * width + (adds.values >> 6)
        np.add.at(flat, words, ~flat[words] & _bit(adds.values))
        order = adds.values.argsort()
        facts = adds.values[order]
        starts = run_starts(facts).nonzero()[0]
        facts, gained = facts[starts], np.bitwise_or.reduceat(beside[adds.owners[order]], starts)
        gained &= ~together[facts]
        grown = gained.any(axis=1)
        _add_pairs(together, facts[grown], gained[grown], changed)


def _add_pairs(together: Words, facts: Ints, gained: Words, changed: Bools) -> None:
    """Adds new pairs to the rows of `facts`, and their mirror images."""
    rows, words = gained.nonzero()
    places = np.flatnonzero(_unpacked(gained[rows, words][None, :], 64 * len(rows)))
    owners, partners = facts[rows][places >> 6], 64 * words[places >> 6] + (places & 63)
    np.add.at(together.ravel(), partners * together.shape[1] + (owners >> 6), _bit(owners))
    together[facts] |= gained
    np.bitwise_or.at(together[-1], facts >> 6, _bit(facts))
    changed[facts] = changed[partners] = True


def _bit(facts: Ints) -> Words:
    return np.uint64(1) << (facts & 63).astype(np.uint64)


def _packed(bits: Bools) -> Words:
    padded = np.zeros((len(bits), -(-bits.shape[1] // 64) * 64), bool)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


def _unpacked(words: Words, count: int) -> Bools:
    return np.unpackbits(words.view(np.uint8), axis=1, count=count, bitorder="little").view(bool)
