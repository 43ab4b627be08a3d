"""The `:duration` of a durative action, as a least and a longest value."""

from fractions import Fraction
from typing import Literal

from satplan.model.formulas import Atom
from satplan.model.numeric import Arithmetic, Expression
from satplan.readers.numbers import number
from satplan.readers.pddl.expressions import ExpressionReader
from satplan.readers.pddl.syntax import Place, time_of

_MIRRORED = {"=": "=", "<=": ">=", ">=": "<="}
_ZERO = Fraction(0)


class DurationReader:
    """Gathers the bounds on the duration of one action."""

    def __init__(self, reader: ExpressionReader) -> None:
        self.reader = reader
        self.late_terms: list[tuple[Atom, Place]] = []
        """The terms in bounds `at end`. They must be static, as bounds are read at the start."""
        self._lower: list[Expression] = []
        self._upper: list[Expression] = []

    @property
    def least(self) -> Expression:
        return _tightest("max", self._lower) if self._lower else _ZERO

    @property
    def longest(self) -> Expression | None:
        return _tightest("min", self._upper) if self._upper else None

    def read(self, whole: Place) -> None:
        for place in whole.conjoined():
            node = place.node
            time, known = time_of(node), len(self.reader.terms)
            inner = place.at(node, 2) if isinstance(node, list) and time else place
            for bound in inner.conjoined():
                self._bound(bound)
            if time not in (None, "at start"):
                self.late_terms += self.reader.terms[known:]
        least, longest = self.least, self.longest
        if isinstance(least, Fraction) and isinstance(longest, Fraction) and least > longest:
            message = "no duration meets these bounds, so this action can never run"
            whole.add("warning", message, "check the direction of `<=` and `>=`")

    def _bound(self, place: Place) -> None:
        node = place.node
        match node:
            case [str(relation), "?duration", _] if relation in _MIRRORED:
                self._add(relation, place.at(node, 2))
            case [str(relation), _, "?duration"] if relation in _MIRRORED:
                self._add(_MIRRORED[relation], place.at(node, 1))
            case [("<" | ">") as relation, _, _]:
                place.unsupported("strict bounds on a duration", f"write `{relation}=`")
            case _:
                value = node if isinstance(node, str) and number(node) is not None else "VALUE"
                hint = f"write `(= ?duration {value})`, or bounds with `<=` and `>=`"
                place.expected("a constraint on `?duration`", hint)

    def _add(self, relation: str, place: Place) -> None:
        value = self.reader.expression(place)
        if isinstance(value, Fraction) and value < 0:
            place.error("this duration is negative", "durations are zero or more")
            return
        if relation != "<=":
            self._lower.append(value)
        if relation != ">=":
            self._upper.append(value)


def _tightest(operator: Literal["min", "max"], bounds: list[Expression]) -> Expression:
    return bounds[0] if len(bounds) == 1 else Arithmetic(operator, tuple(bounds))
