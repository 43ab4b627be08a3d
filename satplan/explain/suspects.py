"""The facts that an initial state could be missing, and how likely each is to be the one."""

from collections.abc import Iterator
from itertools import product

from satplan.explain.wording import is_built_in
from satplan.model.formulas import ANY_OBJECT, Atom, Occurrence, is_variable, occurrences
from satplan.model.lifted import Model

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
        self._places = {(name, *place) for name, args in model.init for place in enumerate(args)}

    def is_typical(self, fact: Atom) -> bool:
        """Whether the initial state says the same of other objects of these kinds."""
        return self._shape(fact) in self._shapes

    def rank(self, fact: Atom, has_givers: bool) -> tuple[int, int, bool]:
        """Lowest for a predicate that is needed and never stated, then for a hole in a pattern."""
        holes = sum((fact.name, *place) not in self._places for place in enumerate(fact.args))
        holes += 2 * (Atom(fact.name, fact.args[::-1]) in self._init)
        if fact.signature not in self._predicates:
            return 2 * has_givers, 0, has_givers
        return (1 if holes else 3) if self.is_typical(fact) else 4, -holes, has_givers

    def _is_kind(self, fact: Atom) -> bool:
        """Untyped domains say what an object is with static facts."""
        return len(fact.args) == 1 and self._model.is_static(fact)

    def _shape(self, fact: Atom) -> _Shape:
        own = {fact.name} if self._is_kind(fact) else set()
        return fact.name, tuple(self._kinds.get(name, frozenset()) | own for name in fact.args)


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


def _helpful(model: Model) -> Iterator[Occurrence]:
    """A fact may also help by stopping an effect, or by falsifying a derived fact."""
    for action in model.actions:
        yield from (o for o in occurrences(action.precondition, action.parameters) if o.positive)
        for effect in action.effects:
            yield from occurrences(effect.condition, action.parameters + effect.parameters)
    for axiom in model.axioms:
        yield from occurrences(axiom.body, axiom.parameters)
    yield from (occurrence for occurrence in occurrences(model.goal) if occurrence.positive)
