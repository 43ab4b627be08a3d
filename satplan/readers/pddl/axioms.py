"""The `:derived` sections of a domain, in strata."""

from satplan.model.components import strong_components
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
    strata = {name: rank for rank, names in enumerate(strong_components(needs)) for name in names}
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
