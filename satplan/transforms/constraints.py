"""The state trajectory constraints of PDDL 3 (Gerevini and Long), compiled away.

Every state of a plan comes just before an action or is the last. So each action tests the state
that it starts from, and notes in a monitoring fact what later tests need to know. The goal tests
the last state. Plans keep their length, and nothing has to be grounded.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import (
    TRUE,
    And,
    Atom,
    Formula,
    Not,
    Or,
    Parameter,
    all_of,
    for_all,
    is_variable,
    negation,
    occurrences,
    rewritten,
)
from satplan.model.lifted import Effect, Model
from satplan.transforms.transformation import Transformation, transformed

Modality: TypeAlias = Literal[
    "always", "sometime", "at-most-once", "sometime-before", "sometime-after"
]


class Constraint(NamedTuple):
    """`(forall parameters (modality operands))`. It has no other free variables."""

    modality: Modality
    operands: tuple[Formula, ...]
    parameters: tuple[Parameter, ...] = ()


class _Monitor(NamedTuple):
    """One instance of a constraint holds if all states meet `always`, and the last `at_end`."""

    always: Formula = TRUE
    at_end: Formula = TRUE
    notes: tuple[Effect, ...] = ()


def with_constraints(model: Model, constraints: Sequence[Constraint]) -> Transformation:
    """The task whose plans are those of `model` that meet the constraints."""
    if not constraints:
        return transformed(model, sound=True, complete=True)
    model.refuse("temporal", "trajectory constraints", "leave them out")
    always, at_end, notes = state_invariant(constraints), [], list[Effect]()
    for index, constraint in enumerate(constraints):
        monitor, parameters = _monitor(index, constraint), constraint.parameters
        if monitor.at_end != TRUE:
            at_end.append(_renamed(for_all(parameters, monitor.at_end), f"#end{index}"))
        for atom, adds, _, condition in monitor.notes:
            tag = f"#note{len(notes)}"
            own = tuple(Parameter(name + tag, kind) for name, kind in parameters)
            fact = Atom(atom.name, tuple(name for name, _ in own))
            notes.append(Effect(fact, adds, own, _renamed(condition, tag)))
    actions = tuple(action.extended([always], notes) for action in model.actions)
    goal = all_of([model.goal, always, *at_end])
    return transformed(model, sound=True, complete=False, actions=actions, goal=goal)


def state_invariant(constraints: Sequence[Constraint]) -> Formula:
    """What every state of a plan must meet, in the task that `with_constraints` gives."""
    return all_of(
        _renamed(for_all(constraint.parameters, always), f"#always{index}")
        for index, constraint in enumerate(constraints)
        if (always := _monitor(index, constraint).always) != TRUE
    )


def _monitor(index: int, constraint: Constraint) -> _Monitor:
    args = tuple(name for name, _ in constraint.parameters)
    seen, over, owed = (Atom(f"{stem} {index}", args) for stem in ("seen", "over", "owed"))
    first, second = constraint.operands[0], constraint.operands[-1]

    def note(fact: Atom, *conditions: Formula, adds: bool = True) -> Effect:
        return Effect(fact, adds, condition=all_of(conditions))

    match constraint.modality:
        case "always":
            return _Monitor(always=first)
        case "sometime":
            return _Monitor(at_end=Or((seen, first)), notes=(note(seen, first),))
        case "sometime-before":
            return _Monitor(always=Or((seen, negation(first))), notes=(note(seen, second),))
        case "at-most-once":
            notes = note(seen, first), note(over, seen, negation(first))
            return _Monitor(always=Or((Not(over), negation(first))), notes=notes)
        case "sometime-after":
            notes = note(owed, first, negation(second)), note(owed, second, adds=False)
            return _Monitor(at_end=Or((second, And((Not(owed), negation(first))))), notes=notes)


def _renamed(formula: Formula, tag: str) -> Formula:
    """With the tag on every variable, as no two quantifiers of an action may share one."""
    terms = (term for atom, _, _ in occurrences(formula) for term in atom.args)
    names = {name: name + tag for name in filter(is_variable, terms)}
    return rewritten(formula, lambda at: at.bind(names), lambda p: Parameter(p.name + tag, p.type))
