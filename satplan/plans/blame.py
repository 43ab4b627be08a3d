"""The smallest part of a false condition that a message can name."""

from satplan.model.formulas import And, Atom, Exists, Forall, Formula, Not, Or, negation
from satplan.model.lifted import Model
from satplan.plans.queries import Binding, Queries
from satplan.plans.relations import World


def blame(
    queries: Queries, formula: Formula, world: World, binding: Binding
) -> tuple[Formula, Binding]:
    """A literal, or else a disjunction or an existential, in which no one literal is at fault."""
    match formula:
        case And(parts):
            failed = next(part for part in parts if not queries.test(part)(world, dict(binding)))
            return blame(queries, failed, world, binding)
        case Forall(parameters, body):
            found = dict(binding)
            next(iter(queries.search(parameters, negation(body))(world, found)))
            counterexample = {name: found[name] for name, _ in parameters}
            return blame(queries, body, world, binding | counterexample)
        case _:
            return formula, binding


def show_formula(model: Model, formula: Formula, binding: Binding) -> str:
    match formula:
        case Atom():
            return model.show(formula.bind(binding))
        case Not(atom):
            return model.show(atom.bind(binding), positive=False)
        case And(parts) | Or(parts):
            operands = [show_formula(model, part, binding) for part in parts]
        case Exists(parameters, body) | Forall(parameters, body):
            operands = [f"({' '.join(name for name, _ in parameters)})"]
            operands.append(show_formula(model, body, binding))
    return model.show(Atom(type(formula).__name__.lower(), tuple(operands)))
