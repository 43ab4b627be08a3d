"""Single facts and actions, as a user types them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from satplan.model.formulas import (
    ANY_OBJECT,
    EQUALITY,
    TRUE,
    Atom,
    Parameter,
    Signature,
    is_variable,
    occurrences,
)
from satplan.model.lifted import Action, Model
from satplan.model.source import InputError, Source
from satplan.model.table import STRUCTURE
from satplan.readers.plan import read_plan
from satplan.semantics.snap import SnapActions
from satplan.semantics.support import Literal

_NEGATION = re.compile(
    r"\(\s*not\b(?!-)(.*)\)|not\s*(\(.*\))\.?|not\s(.*)", re.IGNORECASE | re.DOTALL
)
_Place = tuple[Signature, int]


class Names:
    """A reader of names. Every method raises `InputError` for one that the task lacks."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def call(self, text: str) -> Atom:
        return self._term(text, self._model, "action")

    def call_or_name(self, text: str) -> Atom:
        """A bare name gives a call without arguments."""
        if len(text.split()) > 1 or re.search(r"\w\s*\(", text):
            return self.call(text)
        signatures = {(action.call.name, 0) for action in self._model.actions}
        return self._term(text, self._with_calls(signatures), "action")

    def literal(self, text: str) -> Literal:
        negation = _NEGATION.fullmatch(text := text.strip())
        if negation:
            text = next(filter(None, negation.groups()), "").strip()
            if text.startswith("(") and ("(" in text[1:] or "," in text):
                text = text[1:-1]
        fact = self._term(text, self._predicates, "predicate")
        if self._model.syntax == "pddl":
            self._check_types(fact)
        return fact, not negation

    def admitting(self, model: Model, fact: Atom) -> Model:
        """A table's variables range over the objects seen in their places; a fact may add one."""
        if model.syntax == "pddl":
            return model
        types = dict(model.types)
        for position, name in enumerate(fact.args):
            for kind in self._places[0][fact.signature, position]:
                if name not in types[kind]:
                    types[kind] += (name,)
        # Nested terms were built from the initial state, and a new fact may lead to others.
        nested = any(name.startswith(STRUCTURE) for name, _ in model.init)
        return replace(model, types=types, truncated=model.truncated or nested)

    def _term(self, text: str, known: Model, noun: str) -> Atom:
        """Facts are written as calls are, so the reader of plans serves for both."""
        form = self._model.show(Atom("name", ("a", "b")))
        hint = f"write one {noun} of the task, in the form `{form}`"
        try:
            lines = read_plan(Source("", text), known)
        except InputError as error:
            fault = error.diagnostics[0]
            message = fault.message.replace("no action", f"no {noun}")
            if fault.hint and fault.hint.startswith("did you mean"):
                hint = fault.hint
            raise InputError.saying(f"in `{text[:200]}`: {message}", hint) from None
        if len(lines) != 1:
            raise InputError.saying(f"`{text[:200]}` is not one {noun}", hint)
        return lines[0].call

    def _check_types(self, fact: Atom) -> None:
        kinds, objects = self._places
        for position, name in enumerate(fact.args):
            place = fact.signature, position
            types = (self._model.types[kind] for kind in kinds[place])
            if name not in objects[place] and not any(name in members for members in types):
                message = f"the task never has `{name}` as argument {position + 1} of `{fact.name}`"
                raise InputError.saying(message, "check the order of the arguments")

    def _with_calls(self, signatures: set[Signature]) -> Model:
        calls = [Atom(name, ("?x",) * arity) for name, arity in sorted(signatures)]
        return replace(self._model, actions=tuple(Action(call, (), TRUE, ()) for call in calls))

    @cached_property
    def _predicates(self) -> Model:
        used = {atom.signature for atom, _ in _mentions(self._model)}
        return self._with_calls(
            {each for each in used if each[0] != EQUALITY and not each[0].startswith(STRUCTURE)}
        )

    @cached_property
    def _places(self) -> tuple[dict[_Place, set[str]], dict[_Place, set[str]]]:
        """The types of the variables, and the objects, that stand in each place."""
        kinds: dict[_Place, set[str]] = defaultdict(set)
        objects: dict[_Place, set[str]] = defaultdict(set)
        for atom, scope in _mentions(self._model):
            for position, term in enumerate(atom.args):
                if is_variable(term):
                    kinds[atom.signature, position].add(dict(scope).get(term, ANY_OBJECT))
                else:
                    objects[atom.signature, position].add(term)
        return kinds, objects


def _mentions(model: Model) -> Iterator[tuple[Atom, tuple[Parameter, ...]]]:
    """Every atom of the task, with the variables in force."""
    model = SnapActions(model).model if model.temporal else model
    formulas = [(model.goal, tuple[Parameter, ...]())]
    for action in model.actions:
        formulas.append((action.precondition, action.parameters))
        for atom, _, parameters, condition in action.effects:
            scope = action.parameters + parameters
            formulas += [(atom, scope), (condition, scope)]
    for head, parameters, body, _ in model.axioms:
        formulas += [(head, parameters), (body, parameters)]
    for formula, outer in formulas:
        yield from ((atom, scope) for atom, _, scope in occurrences(formula, outer))
    yield from ((fact, ()) for fact in model.init)
