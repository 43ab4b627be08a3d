"""What an action reads and may write: the basis of the rule for parallel steps.

Grounding and the procedural net both expand these patterns, so they agree on what may share a
step. Facts of static predicates are left out, as nothing writes them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from satplan.model.formulas import (
    TRUE,
    And,
    Atom,
    Formula,
    Not,
    Parameter,
    Signature,
    conjuncts,
    occurrences,
)
from satplan.model.lifted import Action, Axiom, Effect, Model


class Access(NamedTuple):
    """The facts `atom`, for all `parameters` that meet the static `guard`."""

    atom: Atom
    parameters: tuple[Parameter, ...] = ()
    guard: Formula = TRUE


class Footprint(NamedTuple):
    reads: tuple[Access, ...]
    adds: tuple[Access, ...]
    deletes: tuple[Access, ...]


def footprint(model: Model, action: Action) -> Footprint:
    """An effect that static facts rule out neither reads nor writes; any other does both."""
    reads = dict.fromkeys(_reads(model, action.precondition, (), TRUE))
    adds: list[Access] = []
    deletes: list[Access] = []
    for effect in action.effects:
        guard = _static_guard(model, effect)
        reads.update(dict.fromkeys(_reads(model, effect.condition, effect.parameters, guard)))
        (adds if effect.adds else deletes).append(Access(effect.atom, effect.parameters, guard))
    return Footprint(tuple(reads), tuple(adds), tuple(deletes))


def _static_guard(model: Model, effect: Effect) -> Formula:
    return And(
        tuple(
            part
            for part in conjuncts(effect.condition)
            if isinstance(part, Atom | Not)
            and model.is_static(part if isinstance(part, Atom) else part.atom)
        )
    )


def _reads(
    model: Model, formula: Formula, outer: tuple[Parameter, ...], guard: Formula
) -> Iterator[Access]:
    """Every fluent atom of the formula, followed through derived predicates."""
    definitions: dict[Signature, list[Axiom]] = {}
    for axiom in model.axioms:
        definitions.setdefault(axiom.head.signature, []).append(axiom)
    pending = [_canonical(atom, scope) for atom, _, scope in occurrences(formula)]
    seen = set(pending)
    for atom, scope in pending:
        if atom.signature in model.fluent:
            yield Access(atom, outer + scope, guard)
        for axiom in definitions.get(atom.signature, ()):
            arguments = dict(zip(axiom.head.args, atom.args, strict=True))
            for inner, _, inner_scope in occurrences(axiom.body):
                # The axiom's variables may have the names of the action's.
                renamed = {name: f"?/{name}" for name, _ in inner_scope}
                pattern = _canonical(
                    inner.bind(arguments | renamed),
                    scope + tuple(Parameter(renamed[name], kind) for name, kind in inner_scope),
                )
                if pattern not in seen:
                    seen.add(pattern)
                    pending.append(pattern)


def _canonical(atom: Atom, scope: tuple[Parameter, ...]) -> tuple[Atom, tuple[Parameter, ...]]:
    """Numbers the quantified variables that the atom uses, so that recursion comes to an end."""
    if not scope:
        return atom, ()
    kinds = dict(scope)
    used = dict.fromkeys(term for term in atom.args if term in kinds)
    numbered = {name: f"?#{number}" for number, name in enumerate(used)}
    return atom.bind(numbered), tuple(Parameter(numbered[name], kinds[name]) for name in used)
