"""The orders and deadlines by which a net keeps the constraints that its plan meets.

Actions that the net leaves unordered do the same in any order. So if those that write to the facts
of one instance of a constraint keep their order, those facts pass through the same values.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import floor
from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, Parameter
from satplan.model.lifted import Action, Effect, Model, Step
from satplan.semantics.interference import ADDS, DELETES, READS, Modes, fact_accesses
from satplan.semantics.trajectory import Course

KEEPING = "keeping a constraint"
"""With the constraint as its argument, a lock that the writers of its facts take."""


class Safeguard(NamedTuple):
    """What one instance of a constraint asks of the events of a temporal plan."""

    course: Course
    orders: dict[tuple[int, int], bool]
    """Pairs of events that keep their order, and whether they also keep a gap."""
    due: list[int]
    """The events that must come by its deadline."""


def constraint_locks(model: Model, steps: Sequence[Step], kept: Sequence[Course]) -> list[Modes]:
    """For each action of a plan without times, what it touches for the sake of constraints."""
    locks: list[Modes] = [{} for _ in steps]
    for course, writers, is_one_fact in _writers(model, steps, kept):
        if writers[1:] and not is_one_fact:
            lock = Atom(KEEPING, (course.show(model),))
            for writer in writers:
                locks[writer][lock] = ADDS | DELETES
        if course.constraint.modality == "within" and (witness := course.witness):
            # Only those that were in time may come before the action that meets it.
            lock = Atom(KEEPING, (course.show(model), "in time"))
            locks[witness.state - 1][lock] = ADDS
            for late in locks[floor(course.constraint.deadline) :]:
                late[lock] = READS
    return locks


def safeguards(
    model: Model, events: Sequence[Step], kept: Sequence[Course], joined: Container[int]
) -> Iterator[Safeguard]:
    """The safeguards of a sequence of snap actions, where the `joined` coincide with the next.

    Events that come to coincide hide a state. That harms only a constraint that needs to see one.
    """
    states, count = [], 1
    for place in range(len(events)):
        states.append(count)
        count += place not in joined
    for course, writers, is_one_fact in _writers(model, events, kept):
        modality, orders = course.constraint.modality, {}
        if modality in ("sometime", "within") and (witness := course.witness):
            before = [at for at in writers if states[at] <= witness.state]
            after = writers[len(before) :]
            if not is_one_fact:
                orders = {(at, first): True for at in before for first in after[:1]}
                orders |= dict.fromkeys(pairwise(after), False)
            yield Safeguard(course, orders, before if modality == "within" else [])
            continue
        for earlier, later in pairwise(() if is_one_fact else writers):
            if states[earlier] == states[later]:
                orders[earlier, later] = orders[later, earlier] = False
            else:
                orders[earlier, later] = modality not in ("always", "at-most-once")
        yield Safeguard(course, orders, [])


def _writers(
    model: Model, steps: Sequence[Step], kept: Sequence[Course]
) -> Iterator[tuple[Course, list[int], bool]]:
    """For each that an order could break: who may write to its facts, and whether it has but one.

    The adds and the deletes of one fact keep their order anyway.
    """
    courses = [course for course in kept if _depends_on_order(course)]
    if not courses:
        return
    watchers, numbers, watching = list(model.actions), dict[int, int](), []
    for constraint, binding, _, _ in courses:
        if numbers.setdefault(id(constraint), len(watchers)) == len(watchers):
            reads = tuple(Effect(Atom(KEEPING), True, (), each) for each in constraint.operands)
            watchers.append(Action(Atom(KEEPING), tuple(map(Parameter, binding)), TRUE, reads))
        watching.append(Step(numbers[id(constraint)], tuple(binding.values())))
    accesses = fact_accesses(replace(model, actions=tuple(watchers)), [*steps, *watching])
    written: defaultdict[Atom, list[int]] = defaultdict(list)
    for place, modes in enumerate(accesses[: len(steps)]):
        for fact, mode in modes.items():
            written[fact] += [place] * (mode != READS)
    for course, modes in zip(courses, accesses[len(steps) :], strict=True):
        facts = [fact for fact in modes if written.get(fact)]
        is_one_fact = len(facts) == 1 and facts[0].signature not in model.updated
        yield course, sorted({at for fact in facts for at in written[fact]}), is_one_fact


def _depends_on_order(course: Course) -> bool:
    modality, first = course.constraint.modality, course.turns[0].values
    met_at_once = modality in ("sometime", "within", "sometime-before") and first[-1]
    return modality != "at end" and not met_at_once
