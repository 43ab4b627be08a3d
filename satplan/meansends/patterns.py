"""Matches literals with variables against ground ones."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeAlias

from satplan.model.formulas import Atom, Not, Signature, is_variable, signed
from satplan.semantics.queries import Binding

Difference: TypeAlias = Atom | Not
Lookup: TypeAlias = Callable[[Difference], list[int]]


def is_ground(atom: Atom) -> bool:
    return not any(map(is_variable, atom.args))


def matched(pattern: Difference, literal: Difference, binding: Binding) -> Binding | None:
    """`Atom.match`, for literals."""
    (general, sign), (special, other_sign) = signed(pattern), signed(literal)
    return general.match(special, binding) if sign == other_sign else None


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
