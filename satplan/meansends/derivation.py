"""The difference table of a task that has none: each action is recommended for what it gives.

A numeric effect gives more of a number, or less, or perhaps either.

Hard differences come first, as in a well-written table: those of the goal, then those that its
operators need, and so on. Among equals, the one whose operators need more comes first.
"""

from collections.abc import Iterable, Iterator

from satplan.meansends.moves import Moves
from satplan.model.components import reachable
from satplan.model.formulas import (
    And,
    Atom,
    Formula,
    Signed,
    conjuncts,
    occurrences,
)
from satplan.model.lifted import Action, Effect
from satplan.model.table import STRUCTURE, Row


def rows_of(moves: Moves) -> tuple[Row, ...]:
    model = moves.model
    if model.rows:
        return model.rows
    givers: dict[Signed, list[tuple[Action, Effect]]] = {}
    for action, effects in zip(model.actions, moves.effects, strict=True):
        for effect in effects:
            givers.setdefault((effect.atom.signature, effect.adds), []).append((action, effect))
    rows: dict[Row, None] = {}
    level = _needed(moves, [model.goal])
    while level:
        taken = [givers.pop(kind) for kind in level if kind in givers]
        taken.sort(key=lambda pairs: -max(len(_needed(moves, [a.precondition])) for a, _ in pairs))
        pairs = [pair for each in taken for pair in each]
        rows |= dict.fromkeys(_row(*pair) for pair in pairs)
        level = _needed(moves, (And((a.precondition, effect.condition)) for a, effect in pairs))
    return tuple(rows)


def _needed(moves: Moves, formulas: Iterable[Formula]) -> list[Signed]:
    """The changing predicates and directions that they ask for, followed through derived ones."""
    model = moves.model

    def defining(literal: Signed) -> Iterator[Signed]:
        signature, sign = literal
        if (name := signature[0]) in model.varying:
            yield from ((each.signature, True) for each in moves.wanted(Atom(name), sign))
        for body in (axiom.body for axiom in model.axioms if axiom.head.signature == signature):
            yield from ((each.atom.signature, each.positive == sign) for each in occurrences(body))

    asked = (each for formula in formulas for each in occurrences(formula))
    changing = [(atom.signature, sign) for atom, sign, _ in asked if not model.is_static(atom)]
    return reachable(changing, defining)


def _row(action: Action, effect: Effect) -> Row:
    """It keeps the atoms that tie a table's nested terms to their parts."""
    names = {*effect.atom.args, *action.call.args}
    ties = []
    for part in reversed(conjuncts(And((action.precondition, effect.condition)))):
        if isinstance(part, Atom) and part.name.startswith(STRUCTURE) and part.args[0] in names:
            ties.append(part)
            names.update(part.args)
    parameters = tuple(each for each in action.parameters + effect.parameters if each.name in names)
    return Row(parameters, (effect.literal,), (action.call,), And(tuple(reversed(ties))))
