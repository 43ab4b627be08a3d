"""Goals and preconditions with their preferences, and the `:constraints` sections."""

from satplan.model.constraints import UNNAMED, Constraint, Modality, Preference, violations
from satplan.model.formulas import Formula, Parameter, all_of, for_all
from satplan.model.numeric import Arithmetic, Expression
from satplan.readers.numbers import number
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.syntax import Place, head, mentions
from satplan.readers.pddl.vocabulary import Variables

_OPERANDS: dict[Modality, str] = {
    "always": "CONDITION",
    "sometime": "CONDITION",
    "within": "TIME CONDITION",
    "at-most-once": "CONDITION",
    "sometime-before": "CONDITION CONDITION",
    "sometime-after": "CONDITION CONDITION",
}
_OTHERS = {
    "always-within": "`sometime-after` asks for the same without a time",
    "hold-during": "mark the period by timed literals, and write `(always (imply (period) ...))`",
    "hold-after": "mark the time by a timed literal, and write `(sometime (and (late) ...))`",
}
MOST_IN_AN_ACTION = 4
"""Each preference in a precondition doubles its action."""
_Bound = tuple[Parameter, ...]


class ConstraintReader:
    """Gathers what a plan must meet, and what it had better meet."""

    def __init__(self, conditions: ConditionReader) -> None:
        self._goals: list[Formula] = []
        self.hard: list[Constraint] = []
        self.preferences: list[Preference] = []
        self._vocabulary, self._conditions = conditions.vocabulary, conditions

    def read_goal(self, place: Place) -> None:
        self._conditions.document = place.document
        self._goal(place, {}, (), 0)

    def read_precondition(self, place: Place, scope: Variables) -> None:
        """Reads the precondition of a plain action, as it does a goal."""
        self._goal(place, scope, (), 0)
        if len(self.preferences) > MOST_IN_AN_ACTION or any(p.parameters for p in self.preferences):
            feature = f"in one action, preferences under `forall` or more than {MOST_IN_AN_ACTION}"
            place.unsupported(feature, "join them in one preference, with any `forall` inside it")
            self.preferences.clear()

    def read_constraints(self, section: Place) -> None:
        self._conditions.document = section.document
        for index in range(1, len(section.group)):
            for each in self._constraints(section.item(index), {}, (), 0, soft=False):
                if each.modality == "at end":
                    self._goals.append(for_all(each.parameters, each.operands[0]))
                else:
                    self.hard.append(each)

    @property
    def goal(self) -> Formula:
        return self._goals[0] if len(self._goals) == 1 else all_of(self._goals)

    def with_unnamed(self, metric: Expression | None, maximizes: bool) -> Expression | None:
        """No metric can name them, so PDDL 3 gives each a weight of 1."""
        if metric is None or UNNAMED not in self._vocabulary.preferences:
            return metric
        return Arithmetic("-" if maximizes else "+", (metric, violations(UNNAMED)))

    def _goal(self, place: Place, scope: Variables, bound: _Bound, depth: int) -> None:
        node = place.node
        if self._is_preference(place):
            if body := self._body(place):
                wish = Constraint("at end", (self._condition(body, scope),))
                self.preferences.append(Preference(self._name(place), (wish,), bound))
        elif head(node) == "and" and mentions(node, "preference"):
            for part in place.conjoined():
                self._goal(part, scope, bound, depth)
        elif mentions(node, "preference") and (inner := self._quantified(place, depth)):
            body, named = inner
            self._goal(body, {**scope, **named}, (*bound, *named.values()), depth + 1)
        else:
            self._goals.append(for_all(bound, self._condition(place, scope)))

    def _constraints(
        self, place: Place, scope: Variables, bound: _Bound, depth: int, soft: bool
    ) -> list[Constraint]:
        """Those that must all hold. Unless they are `soft`, preferences may stand among them."""
        found = []
        for part in place.conjoined():
            if inner := self._quantified(part, depth):
                body, named = inner
                wider = {**scope, **named}
                found += self._constraints(body, wider, (*bound, *named.values()), depth + 1, soft)
            elif not self._is_preference(part):
                found += self._modal(part, scope, bound)
            elif soft:
                part.error("a preference cannot stand inside another", "move it out")
            elif wished := self._body(part):
                parts = tuple(self._constraints(wished, scope, (), depth, soft=True))
                self.preferences.append(Preference(self._name(part), parts, bound))
        return found

    def _modal(self, place: Place, scope: Variables, bound: _Bound) -> list[Constraint]:
        node, keyword = place.node, head(place.node)
        modality = next((each for each in _OPERANDS if each == keyword), None)
        match node:
            case ["at", "end", list()]:
                return [Constraint("at end", (self._condition(place.at(node, 2), scope),), bound)]
            case list() if modality and len(node) == 1 + len(_OPERANDS[modality].split()):
                places = [place.at(node, at) for at in range(1 + (modality == "within"), len(node))]
                operands = tuple(self._condition(each, scope) for each in places)
                if modality != "within":
                    return [Constraint(modality, operands, bound)]
                time = number(node[1]) if isinstance(node[1], str) else None
                if time is not None and time >= 0:
                    return [Constraint(modality, operands, bound, time)]
                place.at(node, 1).expected("a time", "write a number of zero or more")
            case _ if modality:
                form = f"`({modality} {_OPERANDS[modality]})`"
                place.expected(form, "join several conditions with `(and ...)`")
            case _ if keyword in _OTHERS:
                place.unsupported(f"`{keyword}` constraints", _OTHERS[keyword])
            case _ if keyword in ("or", "not", "imply", "exists") and any(
                mentions(node, each) for each in _OPERANDS
            ):
                hint = f"only `and` and `forall` join constraints; move `{keyword}` inside one"
                place.unsupported(f"constraints inside `{keyword}`", hint)
            case _:
                speller = place.document.page.report.speller
                advice = "say when it must hold, as in `(always ...)` or `(at end ...)`"
                place.expected("a constraint", speller.hint(keyword, _OPERANDS, advice))
        return []

    def _quantified(self, place: Place, depth: int) -> tuple[Place, Variables] | None:
        """The body and the variables of a `forall`."""
        match node := place.node:
            case ["forall", list(declared), _] if not self._conditions.too_deep(node, depth):
                return place.at(node, 2), self._conditions.variables(declared)
        return None

    def _is_preference(self, place: Place) -> bool:
        """A predicate may have that name too, but no fact holds brackets."""
        node, is_predicate = place.node, "preference" in self._vocabulary.predicates
        return head(node) == "preference" and not (is_predicate and isinstance(node[-1], str))

    def _body(self, preference: Place) -> Place | None:
        match node := preference.node:
            case [_, list()] | [_, str(), list()]:
                return preference.at(node, len(node) - 1)
        hint = "join several parts with `(and ...)`"
        preference.expected("`(preference NAME CONDITION)`", hint)
        return None

    def _name(self, preference: Place) -> str:
        name = word if isinstance(word := preference.node[1], str) else UNNAMED
        self._vocabulary.preferences.setdefault(name, preference)
        return name

    def _condition(self, place: Place, scope: Variables) -> Formula:
        assert place.position is not None
        return self._conditions.condition(place.group, place.position, scope)
