"""Small random temporal tasks, and their soonest plans by trying everything at every instant.

Durations are a few hundredths, so a grid of hundredths holds every earliest schedule.
"""

from fractions import Fraction
from functools import cache
from itertools import chain, combinations
from random import Random
from typing import NamedTuple

FACTS = "pqrs"
MOST_AT_ONCE = 3
"""As many as there are actions, though one may take several places."""


class Snap(NamedTuple):
    needs: dict
    sets: dict


class Act(NamedTuple):
    name: str
    start: Snap
    invariant: dict
    either: bool
    """Whether one literal of the invariant is enough."""
    end: Snap
    lengths: range
    """Empty for a plain action."""


def _literals(rng, most, positive=0.7):
    return {fact: rng.random() < positive for fact in rng.sample(FACTS, rng.randint(0, most))}


def _holds(literals, state, test=all):
    return test((fact in state) == value for fact, value in literals.items())


def _written(literals, frame="{}"):
    return " ".join(frame.format(f"({f})" if v else f"(not ({f}))") for f, v in literals.items())


def _interfere(one, other):
    return any(
        fact in second.needs or second.sets.get(fact, value) != value
        for first, second in ((one, other), (other, one))
        for fact, value in first.sets.items()
    )


class DurativeTask:
    def __init__(self, seed, mutual=False):
        """With `mutual`, two actions each need throughout what the other's start gives."""
        rng = Random(seed)
        self.actions = [self._action(rng, f"a{number}") for number in range(3)]
        # Some action needs, throughout, what another one lends.
        if rng.random() < 0.5 and self.actions[1].lengths:
            self.actions[1].invariant.update(list(self.actions[0].start.sets.items())[:1])
        if mutual and self.actions[1].lengths:
            lent = rng.sample(FACTS, 2)
            for act, own, other in zip(self.actions, lent, lent[::-1], strict=False):
                act.start.sets[own], act.invariant[other] = True, True
                act.end.sets.update({own: False} if rng.random() < 0.6 else {})
        self.init = frozenset(rng.sample(FACTS, rng.randint(1, 2)))
        changes = [
            (fact, value)
            for act in self.actions
            for fact, value in act.end.sets.items()
            if value != (fact in self.init)
        ]
        self.goal = dict(rng.sample(changes, min(len(changes), rng.randint(1, 3))))
        times = sorted(rng.sample(range(1, 9), rng.choice([0, 0, 1, 2])))
        self.literals = {time: {rng.choice(FACTS): rng.random() < 0.5} for time in times}

    @staticmethod
    def _action(rng, name):
        start = Snap(_literals(rng, 1), _literals(rng, 2))
        if name != "a0" and rng.random() < 0.15:
            return Act(name, start, {}, False, Snap({}, {}), range(0))
        end = Snap(_literals(rng, 1) if rng.random() < 0.4 else {}, _literals(rng, 2))
        if start.sets and rng.random() < 0.5:
            fact = rng.choice(sorted(start.sets))
            end.sets[fact] = not start.sets[fact]
        least, invariant = rng.randint(1, 4), _literals(rng, 2)
        lengths = range(least, least + rng.choice([1, 1, 2]))
        return Act(name, start, invariant, len(invariant) == 2 and rng.random() < 0.5, end, lengths)

    @property
    def texts(self):
        predicates = " ".join(f"({fact})" for fact in FACTS)
        actions = "\n".join(map(self._pddl, self.actions))
        timed = " ".join(_written(at, f"(at {t / 100} {{}})") for t, at in self.literals.items())
        init = _written(dict.fromkeys(sorted(self.init), True))
        return (
            f"(define (domain d) (:predicates {predicates})\n{actions})",
            f"(define (problem p) (:domain d) (:init {init} {timed})"
            f" (:goal (and {_written(self.goal)})))",
        )

    @staticmethod
    def _pddl(act):
        start, end = act.start, act.end
        if not act.lengths:
            needs, sets = _written(start.needs), _written(start.sets)
            return f"(:action {act.name} :precondition (and {needs}) :effect (and {sets}))"
        early, late = "(at start {})", "(at end {})"
        least, most = act.lengths[0] / 100, act.lengths[-1] / 100
        return f"""(:durative-action {act.name} :parameters ()
          :duration (and (>= ?duration {least}) (<= ?duration {most}))
          :condition (and {_written(start.needs, early)} {_written(end.needs, late)}
            (over all ({"or" if act.either else "and"} {_written(act.invariant)})))
          :effect (and {_written(start.sets, early)} {_written(end.sets, late)}))"""

    def least_makespan(self):
        last, instants = max(self.literals, default=0), cache(self._instants)
        layer, seen, time = {(self.init, frozenset()): 0}, set(), 0
        while layer:
            if time > last:
                ends = [
                    end for (state, on), end in layer.items() if not on and self._is_goal(state)
                ]
                if ends:
                    return Fraction(min(ends), 100)
                seen.update(layer)
            following = {}
            for node, makespan in layer.items():
                for after, busy in instants(time if time in self.literals else None, *node):
                    if after not in seen:
                        following[after] = min(
                            time if busy else makespan, following.get(after, time)
                        )
            layer, time = following, time + 1
        return None

    def _is_goal(self, state):
        return _holds(self.goal, state)

    def admits(self, plan):
        """Whether actions with these names, starts and durations, in hundredths, are a plan."""
        state, running = self.init, frozenset()
        numbers = {act.name: number for number, act in enumerate(self.actions)}
        for time in range(1 + max([0, *self.literals, *(s + d for _, s, d in plan)])):
            starting = [(numbers[name], length) for name, start, length in plan if start == time]
            if any(length not in (self.actions[n].lengths or [0]) for n, length in starting):
                return False
            if (after := self._happening(time, state, running, starting)) is None:
                return False
            state, running = after
        return self._is_goal(state)

    def _instants(self, time, state, running):
        ready = [
            (number, length)
            for number, act in enumerate(self.actions)
            if _holds(act.start.needs, state)
            for length in act.lengths or [0]
        ]
        room = MOST_AT_ONCE - sum(left > 1 for _, left in running)
        ending = any(left == 1 for _, left in running)
        return {
            (after, bool(starting) or ending)
            for starting in chain(*(combinations(ready, size) for size in range(room + 1)))
            if (after := self._happening(time, state, running, starting))
        }

    def _happening(self, time, state, running, starting):
        events = [self.actions[n].start for n, _ in starting]
        events += [self.actions[n].end for n, left in running if left == 1]
        if time in self.literals:
            events.append(Snap({}, self.literals[time]))
        if not all(_holds(snap.needs, state) for snap in events):
            return None
        if any(_interfere(*pair) for pair in combinations(events, 2)):
            return None
        changes = {fact: value for snap in events for fact, value in snap.sets.items()}
        state = frozenset(fact for fact in FACTS if changes.get(fact, fact in state))
        running = frozenset(
            (n, left) for n, left in [*((n, left - 1) for n, left in running), *starting] if left
        )
        for act in (self.actions[n] for n, _ in running):
            if not _holds(act.invariant, state, any if act.either else all):
                return None
        return state, running
