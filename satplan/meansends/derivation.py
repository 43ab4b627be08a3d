"""The difference table of a task that has none: each action is recommended for what it gives.

Hard differences come first, as in a well-written table: those of the goal, then those that its
operators need, and so on. Among equals, the one whose operators need more comes first.
"""

from collections.abc import Iterable

from satplan.model.formulas import And, Atom, Formula, conjuncts, free_variables, occurrences
from satplan.model.lifted import Action, Effect, Model
from satplan.model.table import STRUCTURE, Row
from satplan.semantics.concurrency import Signed


def rows_of(model: Model) -> tuple[Row, ...]:
    if model.rows:
        return model.rows
    givers: dict[Signed, list[tuple[Action, Effect]]] = {}
    for action in model.actions:
        for effect in action.effects:
            givers.setdefault((effect.atom.signature, effect.adds), []).append((action, effect))
    rows: dict[Row, None] = {}
    level = _needed(model, [model.goal])
    while level:
        taken = [givers.pop(kind) for kind in level if kind in givers]
        taken.sort(key=lambda pairs: -max(len(_needed(model, [a.precondition])) for a, _ in pairs))
        pairs = [pair for each in taken for pair in each]
        rows |= dict.fromkeys(_row(*pair) for pair in pairs)
        level = _needed(model, (And((a.precondition, effect.condition)) for a, effect in pairs))
    return tuple(rows)


def _needed(model: Model, formulas: Iterable[Formula]) -> dict[Signed, None]:
    """The changing predicates that the formulas ask for, followed through derived ones."""
    found = {
        (atom.signature, positive): None
        for formula in formulas
        for atom, positive, _ in occurrences(formula)
        if not model.is_static(atom)
    }
    pending = list(found)
    for signature, sign in pending:
        for body in (axiom.body for axiom in model.axioms if axiom.head.signature == signature):
            for atom, positive, _ in occurrences(body):
                if (kind := (atom.signature, positive == sign)) not in found:
                    found[kind] = None
                    pending.append(kind)
    return found


def _row(action: Action, effect: Effect) -> Row:
    """It keeps the atoms that tie a table's nested terms to their parts."""
    names = set(free_variables(And((effect.atom, action.call))))
    ties = []
    for part in reversed(conjuncts(And((action.precondition, effect.condition)))):
        if isinstance(part, Atom) and part.name.startswith(STRUCTURE) and part.args[0] in names:
            ties.append(part)
            names.update(part.args)
    parameters = tuple(each for each in action.parameters + effect.parameters if each.name in names)
    return Row(parameters, (effect.literal,), (action.call,), And(tuple(reversed(ties))))
