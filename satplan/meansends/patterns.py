"""Matches literals with variables against ground ones."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeAlias

from satplan.model.formulas import Atom, Not, Signature, is_variable, signed
from satplan.model.lifted import Effect
from satplan.semantics.queries import Binding

Difference: TypeAlias = Atom | Not
Lookup: TypeAlias = Callable[[Difference], list[int]]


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


def pattern_index(entries: Iterable[tuple[Difference, int]]) -> Lookup:
    """For a ground literal, the numbers filed under patterns that match it, in no fixed order."""
    exact: dict[Difference, list[int]] = {}
    general: dict[Signature, list[tuple[Difference, int]]] = {}
    for pattern, number in entries:
        atom = pattern if isinstance(pattern, Atom) else pattern.atom
        if not atom.args or is_ground(atom):
            exact.setdefault(pattern, []).append(number)
        else:
            general.setdefault(atom.signature, []).append((pattern, number))

    def matching(ground: Difference) -> list[int]:
        candidates = general.get(signed(ground)[0].signature, ())
        matches = [number for each, number in candidates if matched(each, ground, {}) is not None]
        return exact.get(ground, []) + matches

    return cache(matching) if general else lambda ground: exact.get(ground, [])
