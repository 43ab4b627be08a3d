"""The `:derived` sections of a domain, in strata."""

from collections.abc import Iterable, Mapping

from satplan.model.formulas import EQUALITY, Atom, occurrences
from satplan.model.lifted import Axiom
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.syntax import Place
from satplan.readers.pddl.vocabulary import Vocabulary


def read_axioms(sections: list[Place], vocabulary: Vocabulary) -> tuple[Axiom, ...]:
    written = [(axiom, place) for place in sections if (axiom := _axiom(place, vocabulary))]
    needs: dict[str, list[str]] = {axiom.head.name: [] for axiom, _ in written}
    for axiom, _ in written:
        names = (found.atom.name for found in occurrences(axiom.body))
        needs[axiom.head.name] += [name for name in names if name in needs]
    strata = _components(needs)
    for axiom, place in written:
        for atom, positive, _ in occurrences(axiom.body):
            if not positive and strata.get(atom.name) == strata[axiom.head.name]:
                place.item(1).error(
                    f"`{axiom.head.name}` depends on itself through the negation of `{atom.name}`",
                    "derived predicates must be stratified: no recursion through `not`",
                )
    axioms = [axiom._replace(stratum=strata[axiom.head.name]) for axiom, _ in written]
    return tuple(sorted(axioms, key=lambda axiom: axiom.stratum))


def _axiom(section: Place, vocabulary: Vocabulary) -> Axiom | None:
    match section.group:
        case [_, [str(name), *_] as declaration, _] if name != EQUALITY:
            conditions = ConditionReader(vocabulary, section.document)
            scope = conditions.variables(declaration, 1)
            vocabulary.check_head(section.at(declaration, 0), len(scope))
            body = conditions.condition(section.group, 2, scope)
            parameters = tuple(scope.values())
            return Axiom(Atom(name, tuple(each.name for each in parameters)), parameters, body, 0)
    form = "`(:derived (NAME VARIABLES) CONDITION)`"
    section.expected(form, "join several conditions with `(and ...)`")
    return None


def _components(needs: Mapping[str, list[str]]) -> dict[str, int]:
    """Numbers the strongly connected components, each after those it needs (Kosaraju)."""
    needed_by: dict[str, list[str]] = {name: [] for name in needs}
    for name, needed in needs.items():
        for other in needed:
            needed_by[other].append(name)
    seen: set[str] = set()
    components = [
        _postorder(needs, [name], seen) for name in reversed(_postorder(needed_by, needs, set()))
    ]
    return {name: rank for rank, names in enumerate(filter(None, components)) for name in names}


def _postorder(edges: Mapping[str, list[str]], roots: Iterable[str], seen: set[str]) -> list[str]:
    """The names that `roots` reach outside `seen`, which gains them."""
    order = []
    path = [("", iter(roots))]
    while path:
        name = next((other for other in path[-1][1] if other not in seen), None)
        if name is None:
            order.append(path.pop()[0])
        else:
            seen.add(name)
            path.append((name, iter(edges[name])))
    return order[:-1]
