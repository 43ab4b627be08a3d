"""The `:duration` of a durative action, as a least and a longest value."""

from fractions import Fraction
from typing import Literal

from satplan.model.formulas import Atom
from satplan.model.lifted import Arithmetic, Expression
from satplan.readers.numbers import number
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.syntax import Place, head, time_of
from satplan.readers.pddl.vocabulary import TOTAL_COST, Variables

_MIRRORED = {"=": "=", "<=": ">=", ">=": "<="}
_OPERATORS: dict[str, Literal["+", "-", "*", "/"]] = {"+": "+", "-": "-", "*": "*", "/": "/"}
_ZERO, _ONE = Fraction(0), Fraction(1)


class DurationReader:
    """Gathers the bounds on the duration of one action."""

    def __init__(self, conditions: ConditionReader, scope: Variables) -> None:
        self.terms: list[tuple[Atom, Place]] = []
        self._lower: list[Expression] = []
        self._upper: list[Expression] = []
        self._conditions = conditions
        self._vocabulary = conditions.vocabulary
        self._document = conditions.document
        self._scope = scope

    @property
    def least(self) -> Expression:
        return _tightest("max", self._lower) if self._lower else _ZERO

    @property
    def longest(self) -> Expression | None:
        return _tightest("min", self._upper) if self._upper else None

    def read(self, whole: Place) -> None:
        for place in whole.conjoined():
            node = place.node
            # Functions are static, so it does not matter when a bound is worked out.
            inner = place.at(node, 2) if isinstance(node, list) and time_of(node) else place
            for bound in inner.conjoined():
                self._bound(bound)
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
        value = self._expression(place, 0)
        if isinstance(value, Fraction) and value < 0:
            place.error("this duration is negative", "durations are zero or more")
            return
        if relation != "<=":
            self._lower.append(value)
        if relation != ">=":
            self._upper.append(value)

    def _expression(self, place: Place, depth: int) -> Expression:
        node = place.node
        if isinstance(node, str):
            return self._word(node, place)
        if head(node) in _OPERATORS:
            deep = self._conditions.too_deep(node, depth, "give a part as a function")
            return _ONE if deep else self._arithmetic(place.at(node), depth)
        if head(node) == TOTAL_COST:
            place.unsupported("durations that depend on `total-cost`", "use a static function")
        elif term := self._vocabulary.function_term(self._document, node, self._scope):
            self.terms.append((term, place))
            return term
        return _ONE

    def _arithmetic(self, place: Place, depth: int) -> Expression:
        operator, count = _OPERATORS[head(place.group)], len(place.group) - 1
        if not (count == 2 or (count == 1 if operator == "-" else count > 2 and operator != "/")):
            place.expected(f"`({operator} VALUE VALUE)`", "give two values")
            return _ONE
        operands = [self._expression(place.item(at + 1), depth + 1) for at in range(count)]
        if operator == "/" and operands[1] == 0:
            place.item(2).error("this divides by zero", "check the order of the two values")
        return Arithmetic(operator, tuple(operands))

    def _word(self, word: str, place: Place) -> Expression:
        value = number(word)
        if value is not None:
            return value
        symbol = self._vocabulary.functions.get(word)
        if symbol and not symbol.types and word != TOTAL_COST:
            self.terms.append((Atom(word), place))
            return Atom(word)
        place.expected("a value", "write a number such as `2.5`, or `(FUNCTION ...)`")
        return _ONE


def _tightest(operator: Literal["min", "max"], bounds: list[Expression]) -> Expression:
    return bounds[0] if len(bounds) == 1 else Arithmetic(operator, tuple(bounds))
