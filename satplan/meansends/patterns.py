"""Matches literals with variables against ground ones."""

from collections.abc import Iterable
from typing import Generic, TypeAlias, TypeVar

from satplan.model.formulas import Atom, Not, Signature, is_variable, signed
from satplan.model.lifted import Effect
from satplan.semantics.queries import Binding

Difference: TypeAlias = Atom | Not
Value = TypeVar("Value")


def given_by(effect: Effect) -> Difference:
    return effect.atom if effect.adds else Not(effect.atom)


def is_ground(atom: Atom) -> bool:
    return not any(map(is_variable, atom.args))


def matched(pattern: Difference, literal: Difference, binding: Binding) -> Binding | None:
    """Extends a copy of the binding. A variable in `literal` matches anything."""
    (general, sign), (special, other_sign) = signed(pattern), signed(literal)
    if sign != other_sign or general.name != special.name or len(general.args) != len(special.args):
        return None
    extended = dict(binding)
    for term, value in zip(general.args, special.args, strict=True):
        if is_variable(value):
            continue
        if (extended.setdefault(term, value) if is_variable(term) else term) != value:
            return None
    return extended


class PatternIndex(Generic[Value]):
    """Values filed under literals. Ground ones are found by hashing."""

    def __init__(self, entries: Iterable[tuple[Difference, Value]]) -> None:
        self._ground: dict[Difference, list[Value]] = {}
        self._open: dict[Signature, list[tuple[Difference, Value]]] = {}
        for pattern, value in entries:
            atom = pattern if isinstance(pattern, Atom) else pattern.atom
            if not atom.args or is_ground(atom):
                self._ground.setdefault(pattern, []).append(value)
            else:
                self._open.setdefault(atom.signature, []).append((pattern, value))
        self._found: dict[Difference, list[Value]] = {}

    def __getitem__(self, ground: Difference) -> list[Value]:
        """The values whose patterns match, in no particular order."""
        if not self._open:
            return self._ground.get(ground, [])
        if ground not in self._found:
            candidates = self._open.get(signed(ground)[0].signature, ())
            matches = [value for each, value in candidates if matched(each, ground, {}) is not None]
            self._found[ground] = self._ground.get(ground, []) + matches
        return self._found[ground]
