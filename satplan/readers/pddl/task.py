"""Joins a domain and a problem into one model."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, occurrences
from satplan.model.lifted import Action, Case, Model
from satplan.model.source import Source
from satplan.readers.markdown import unfenced
from satplan.readers.pddl.actions import WrittenAction, read_actions
from satplan.readers.pddl.axioms import read_axioms
from satplan.readers.pddl.definitions import DEFINITION, check_requirements, find_definitions
from satplan.readers.pddl.problem import ProblemDefinition, read_problem
from satplan.readers.pddl.syntax import Document, Place
from satplan.readers.pddl.vocabulary import Declarations
from satplan.readers.report import Page, Reporter

_NO_PROBLEM = ProblemDefinition((), {}, {}, TRUE, False)


class PddlTask(NamedTuple):
    model: Model
    predicates: dict[str, int]
    """The arity of each declared predicate."""
    has_problem: bool


def read_pddl(sources: Sequence[Source], report: Reporter, needs_problem: bool) -> PddlTask | None:
    """The model holds only if `report` has not failed."""
    pages = [Page(unfenced(source, DEFINITION), report) for source in sources]
    definitions = find_definitions(list(map(Document, pages)))
    for definition in definitions.values():
        check_requirements(definition)
    domain, posed = definitions.get("domain"), definitions.get("problem")
    if posed is None and needs_problem and not report.failed:
        hint = "give the domain file first, then the problem file"
        report.add("error", "no problem is defined", hint, sources[-1].name)
    if domain is None:
        if not report.failed:
            report.add("error", "no domain is defined", "give the domain first", sources[0].name)
        return None
    vocabulary = Declarations(domain, posed)
    written = read_actions(domain.all(":action", ":durative-action"), vocabulary)
    axioms = read_axioms(domain.all(":derived", ":axiom"), vocabulary)
    problem = read_problem(posed, domain.name, vocabulary) if posed else _NO_PROBLEM
    vocabulary.report_mismatches()
    if posed:
        _check_costs(written, problem)
        _check_durations(written, problem)
    model = Model(
        name=(posed or domain).name,
        syntax="pddl",
        types=vocabulary.hierarchy.listing(),
        actions=tuple(_priced(each) if problem.minimizes_cost else each.action for each in written),
        init=problem.init,
        goal=problem.goal,
        axioms=axioms,
        functions=problem.functions,
        general_cost=problem.minimizes_cost,
        timed_literals=problem.timed_literals,
    )
    _check_remembered(written, model)
    arities = {name: len(symbol.types) for name, symbol in vocabulary.predicates.items()}
    return PddlTask(model, arities, posed is not None)


def _priced(written: WrittenAction) -> Action:
    terms = tuple(term for term, _ in written.costs)
    return written.action._replace(cost=(Case(terms or (Fraction(0),)),))


def _check_costs(actions: list[WrittenAction], problem: ProblemDefinition) -> None:
    costs = [cost for action in actions for cost in action.costs]
    if not problem.minimizes_cost:
        for _, place in costs[:1]:
            message = "the problem has no cost metric, so every action costs 1"
            place.add("warning", message, "add `(:metric minimize (total-cost))` to the problem")
        return
    valued = {term.name for term in problem.functions}
    for term, place in costs:
        if not isinstance(term, Atom):
            continue
        if term.name in problem.negative_values:
            message = f"`{term.name}` is a cost, and this value is negative"
            problem.negative_values[term.name].error(message, "costs are zero or more")
        elif term.name not in valued:
            _no_values(term, place)


def _check_durations(actions: list[WrittenAction], problem: ProblemDefinition) -> None:
    valued = {term.name for term in problem.functions}
    for action in actions:
        for term, place in action.duration_terms:
            if term.name not in valued:
                _no_values(term, place)


def _no_values(term: Atom, place: Place) -> None:
    message = f"`{term.name}` has no values, so this action can never run"
    place.add("warning", message, f"add `(= ({term.name} ...) NUMBER)` to `:init`")


def _check_remembered(actions: list[WrittenAction], model: Model) -> None:
    for action in actions:
        for time, formula, place in action.remembered:
            if all(model.is_static(found.atom) for found in occurrences(formula)):
                continue
            if time is None:
                hint = "put the whole `when` inside `(at start ...)` or `(at end ...)`"
                place.error("this condition does not say when it must hold", hint)
            else:
                hint = "test it at the time of the effect, or record it in a fact at the start"
                place.unsupported("conditional effects that span two times", hint)
