"""Monitors: for each modal operator of PDDL 3, the tests and notes that judge a trajectory."""

from collections.abc import Collection, Iterator
from math import floor
from typing import NamedTuple

from satplan.model.constraints import Constraint, Modality
from satplan.model.formulas import TRUE, And, Atom, Formula, Not, Or, Parameter, all_of, negation
from satplan.model.lifted import Effect
from satplan.semantics.queries import Binding


class Monitor(NamedTuple):
    """An automaton for a constraint: all states must meet `always`, and the last `at_end`."""

    always: Formula = TRUE
    at_end: Formula = TRUE
    notes: tuple[Effect, ...] = ()


def note(fact: Atom, *conditions: Formula, adds: bool = True) -> Effect:
    """The effect by which a monitor remembers something."""
    return Effect(fact, adds, condition=all_of(conditions))


class Watch(NamedTuple):
    """A constraint that is being compiled, with all of its parameters."""

    number: int
    constraint: Constraint
    hard: bool
    instances: list[Binding]
    """Those that static facts leave open."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.constraint.parameters

    def on(self, number: int, modality: Modality, operand: Formula) -> "Watch":
        """A watch with the same instances, for a part of the work."""
        part = Constraint(modality, (operand,), self.parameters)
        return self._replace(number=number, constraint=part)

    def fact(self, stem: str, *more: str) -> Atom:
        """A made-up fact about each of its instances."""
        return Atom(f"{stem} {self.number}", (*(name for name, _ in self.parameters), *more))

    def reads(self, fact: Atom) -> Atom:
        """The static fact that an instance reads this one."""
        return self.fact(f"{fact.name} is read by", *fact.args)


def monitor_of(watch: Watch) -> Monitor:
    seen, over, owed = map(watch.fact, ("seen", "over", "owed"))
    modality, operands, _, deadline = watch.constraint
    first, second = operands[0], operands[-1]
    match modality:
        case "sometime":
            return Monitor(at_end=Or((seen, first)), notes=(note(seen, first),))
        case "within":
            now = And((Not(late := _late(floor(deadline))), first))
            always = Or((seen, Not(late))) if watch.hard else TRUE
            return Monitor(always, Or((seen, now)), (note(seen, now),))
        case "sometime-before":
            return Monitor(always=Or((seen, negation(first))), notes=(note(seen, second),))
        case "at-most-once":
            notes = note(seen, first), note(over, seen, negation(first))
            return Monitor(always=Or((Not(over), negation(first))), notes=notes)
        case "sometime-after":
            notes = note(owed, first, negation(second)), note(owed, second, adds=False)
            return Monitor(at_end=Or((second, And((Not(owed), negation(first))))), notes=notes)
    return Monitor(always=first)


def _late(limit: int) -> Atom:
    return Atom(f"over {limit} actions")


def action_counter(limits: Collection[int]) -> Iterator[Effect]:
    """The effects by which actions count themselves in binary, until the last limit is passed."""
    last = max(limits, default=0)
    bits = [Atom(f"bit {place}") for place in range(last.bit_length())]
    for place, bit in enumerate(bits):
        yield note(bit, Not(_late(last)), *bits[:place], Not(bit))
        yield note(bit, Not(_late(last)), *bits[:place], bit, adds=False)
    for limit in sorted(limits):
        yield note(_late(limit), *(bit for place, bit in enumerate(bits) if limit >> place & 1))
