"""Objects that can trade places in every plan, and the facts that such a swap exchanges."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from satplan.grounding.grounder import Grounding
from satplan.grounding.rows import Rows
from satplan.grounding.task import Task
from satplan.model.formulas import ANY_OBJECT, Atom, Formula, Not, conjuncts, occurrences
from satplan.model.lifted import Model
from satplan.model.numeric import function_terms


class Swaps(NamedTuple):
    """Symmetries that swap two objects: the facts that each moves up, ascending, and their images.

    Unless they are asked for whole, a swap that moves goal facts lists only those.
    """

    facts: Rows
    images: Rows


NO_SWAPS = Swaps(Rows.empty(0), Rows.empty(0))


def interchangeable(model: Model) -> list[list[str]]:
    """Classes of objects that no operator names, and that the problem describes alike."""
    roles: dict[str, set[object]] = {name: set() for name in model.types[ANY_OBJECT]}
    for kind, members in model.types.items():
        for name in members:
            roles[name].add(kind)
    statements: list[tuple[Atom, object]] = [(atom, "init") for atom in model.init]
    statements += model.functions.items()
    formulas = _operator_formulas(model)
    for part in conjuncts(model.goal):
        if isinstance(part, Atom | Not):
            statements.append((part, "goal") if isinstance(part, Atom) else (part.atom, "not"))
        else:
            formulas.append(part)
    named = {term for each in formulas for atom, *_ in occurrences(each) for term in atom.args}
    for (predicate, terms), context in statements:
        for name in terms:
            roles[name].add((context, predicate, *[None if t == name else t for t in terms]))
    classes = defaultdict(list)
    for name, role in roles.items():
        if name not in named:
            classes[frozenset(role)].append(name)
    return [members for members in classes.values() if len(members) > 1]


def find_swaps(grounding: Grounding, task: Task, whole: bool = False) -> Swaps:
    """Swaps of neighbours in each class. The task must have all the actions that plans can use."""
    classes = interchangeable(grounding.model)
    numbers: dict[Atom, int] = {}
    mentions = defaultdict(list)
    for fact, origin in enumerate(task.fact_origins[: task.state_size if classes else 0].tolist()):
        atom = grounding.fact(origin)
        assert atom is not None
        numbers[atom] = fact
        for name in set(atom.args):
            mentions[name].append(atom)
    swaps, goals = [], set([] if whole else (task.goal >> 1).tolist())
    for members in classes:
        for first, second in pairwise(members):
            swap = {first: second, second: first}
            moved = mentions[first] + mentions[second]
            pairs = {(numbers[atom], numbers[atom.bind(swap)]) for atom in moved}
            ascending = sorted((fact, image) for fact, image in pairs if fact < image)
            if compared := [pair for pair in ascending if pair[0] in goals] or ascending:
                swaps.append(compared)
    facts, images = (Rows.of([[pair[side] for pair in swap] for swap in swaps]) for side in (0, 1))
    return Swaps(facts, images)


def _operator_formulas(model: Model) -> list[Formula]:
    formulas: list[Formula] = [axiom.body for axiom in model.axioms]
    formulas += [pattern for pattern, _ in model.capacities]
    for action in model.actions:
        formulas.append(action.precondition)
        for effect in action.effects:
            formulas += [effect.atom, effect.condition]
        for use in action.uses:
            formulas += [use.resource, use.condition]
        for terms, condition in action.cost + action.duration:
            formulas += [condition, *(term for each in terms for term in function_terms(each))]
        for update in action.updates:
            formulas += [update.term, update.condition, *function_terms(update.value)]
    return formulas
