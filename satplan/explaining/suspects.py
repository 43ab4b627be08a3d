"""The facts that an initial state could be missing, and how likely each is to be the one."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from satplan.explaining.wording import is_built_in
from satplan.model.formulas import ANY_OBJECT, Atom, Occurrence, Signature, is_variable, occurrences
from satplan.model.lifted import Action, Model
from satplan.semantics.snap import SnapActions

USUAL_SHARE = 0.6
"""What holds of this share of the objects of a kind is expected of the rest."""

_Shape = tuple[str, tuple[frozenset[str], ...]]


class Likeness:
    """Compares a fact with those of the initial state. It only orders what is tried."""

    def __init__(self, model: Model) -> None:
        self._model, self._init = model, frozenset(model.init)
        kinds: dict[str, set[str]] = {name: set() for name in model.types[ANY_OBJECT]}
        for kind, objects in model.types.items():
            for name in objects:
                kinds[name].add(f"type {kind}")
        for fact in filter(self._is_kind, model.init):
            kinds[fact.args[0]].add(fact.name)
        self._kinds = {name: frozenset(own) for name, own in kinds.items()}
        self._shapes = set(map(self._shape, model.init))
        self._predicates = {fact.signature for fact in model.init}
        self._kind_sizes = Counter(self._kinds.values())
        self._places = Counter(place for fact in model.init for place in _places(fact))
        self._shared = {(name, at) for (name, at, _), uses in self._places.items() if uses > 1}
        self._siblings = Counter(row for fact in model.init for row in self._rows(fact))

    def is_typical(self, fact: Atom) -> bool:
        """Whether the initial state says the same of other objects of these kinds."""
        return self._shape(fact) in self._shapes

    def rank(self, fact: Atom, has_givers: bool) -> tuple[int, int, bool]:
        """Lowest for a predicate that is needed and never stated, then for a hole in a pattern."""
        if fact.signature not in self._predicates:
            return 2 * has_givers, 0, has_givers
        signs = self._signs_of_a_hole(fact)
        if not self.is_typical(fact):
            return 5, -signs, has_givers
        return 4 if self._is_second_value(fact) else 1 if signs else 3, -signs, has_givers

    def _signs_of_a_hole(self, fact: Atom) -> int:
        unmentioned = sum(place not in self._places for place in _places(fact))
        mirrored = Atom(fact.name, fact.args[::-1]) in self._init
        usual = any(
            self._siblings[row] >= USUAL_SHARE * self._kind_sizes[row[-1]] > 1
            for row in self._rows(fact)
        )
        return unmentioned + 2 * (mirrored + usual)

    def _is_second_value(self, fact: Atom) -> bool:
        """Such as a second place for a truck, where nothing else has two."""
        return any(
            place in self._places and place[:2] not in self._shared for place in _places(fact)
        )

    def _rows(self, fact: Atom) -> Iterator[tuple[str, int, tuple[str, ...], frozenset[str]]]:
        """The fact with each argument in turn left open to any object of its kind."""
        for at, name in enumerate(fact.args):
            yield fact.name, at, fact.args[:at] + fact.args[at + 1 :], self._kinds[name]

    def _is_kind(self, fact: Atom) -> bool:
        """Untyped domains say what an object is with static facts."""
        return len(fact.args) == 1 and self._model.is_static(fact)

    def _shape(self, fact: Atom) -> _Shape:
        own = {fact.name} if self._is_kind(fact) else set()
        return fact.name, tuple(self._kinds[name] | own for name in fact.args)


def _places(fact: Atom) -> list[tuple[str, int, str]]:
    return [(fact.name, at, name) for at, name in enumerate(fact.args)]


def absent_facts(model: Model) -> Iterator[Atom]:
    """Every fact that is false at the start and could matter to a plan if it were true."""
    seen = set(model.init)
    for atom, _, scope in dict.fromkeys(_helpful(model)):
        if atom.signature in model.derived or is_built_in(atom):
            continue
        kinds = dict(scope)
        names = list(dict.fromkeys(filter(is_variable, atom.args)))
        for objects in product(*(model.types[kinds[name]] for name in names)):
            if (fact := atom.bind(dict(zip(names, objects, strict=True)))) not in seen:
                seen.add(fact)
                yield fact


def may_hinder(model: Model) -> set[Signature]:
    """The predicates of which one more true fact might spoil a plan."""
    needs = [model.goal, *(action.precondition for action in _instants(model))]
    two_edged = [axiom.body for axiom in model.axioms]
    for action in _instants(model):
        two_edged += [effect.condition for effect in action.effects]
        two_edged += [use.condition for use in action.uses]
    negated = {o.atom.signature for need in needs for o in occurrences(need) if not o.positive}
    return negated | {o.atom.signature for formula in two_edged for o in occurrences(formula)}


def _instants(model: Model) -> tuple[Action, ...]:
    """A durative action counts as its start, its invariant and its end."""
    return SnapActions(model).model.actions if model.temporal else model.actions


def _helpful(model: Model) -> Iterator[Occurrence]:
    """A fact may also help by stopping an effect, or by falsifying a derived fact."""
    for action in _instants(model):
        yield from (o for o in occurrences(action.precondition, action.parameters) if o.positive)
        for effect in action.effects:
            yield from occurrences(effect.condition, action.parameters + effect.parameters)
    for axiom in model.axioms:
        yield from occurrences(axiom.body, axiom.parameters)
    yield from (occurrence for occurrence in occurrences(model.goal) if occurrence.positive)
