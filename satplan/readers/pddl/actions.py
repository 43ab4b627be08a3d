"""The `:action` and `:durative-action` sections of a domain."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, Parameter
from satplan.model.lifted import Action, Case, Durative
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.durations import DurationReader
from satplan.readers.pddl.effects import Context, EffectReader
from satplan.readers.pddl.syntax import Place, head, sketch
from satplan.readers.pddl.timed import TimedCondition, TimedReader, joined
from satplan.readers.pddl.vocabulary import Scope, Vocabulary

_FIELDS = {
    ":action": (":parameters", ":precondition", ":effect"),
    ":durative-action": (":parameters", ":duration", ":condition", ":effect"),
}
_KEYWORDS = (*_FIELDS[":action"], *_FIELDS[":durative-action"])
_UNSUPPORTED_FIELDS = {
    ":vars": ("local variables (`:vars`)", "move them to `:parameters`"),
    ":observe": ("sensing actions", "state every fact in `:init`"),
    ":expansion": ("action expansions", "state the action's own effect"),
}


class WrittenAction(NamedTuple):
    """An action at unit cost, and the cost terms that count if the problem's metric asks."""

    action: Action
    costs: list[tuple[Fraction | Atom, Place]]
    duration_terms: Sequence[tuple[Atom, Place]] = ()
    remembered: Sequence[TimedCondition] = ()


def read_actions(sections: list[Place], vocabulary: Vocabulary) -> list[WrittenAction]:
    actions = []
    names = set()
    for section in sections:
        match section.group:
            case [_, str(name), *_] if name[0] not in ":?":
                if name in names:
                    hint = "rename one, so that plans tell them apart"
                    section.item(1).add("warning", f"a second action is named `{name}`", hint)
                names.add(name)
                actions.append(_action(name, section, vocabulary))
            case _:
                hint = f"write `({head(section.group)} NAME ...)`"
                section.item(1).expected("the action's name", hint)
    return actions


def _action(name: str, section: Place, vocabulary: Vocabulary) -> WrittenAction:
    fields = _fields(section)
    conditions = ConditionReader(vocabulary, section.document)
    scope = _parameters(section, fields.get(":parameters"), conditions)
    parameters = tuple(scope.values())
    call = Atom(name, tuple(parameter.name for parameter in parameters))
    if head(section.group) == ":durative-action":
        return _durative(call, section, fields, conditions, scope)
    effects = EffectReader(conditions)
    precondition = (
        conditions.condition(section.group, fields[":precondition"], scope)
        if ":precondition" in fields
        else TRUE
    )
    if ":effect" in fields:
        effects.read(section.group, fields[":effect"], Context(scope))
    action = Action(call, parameters, precondition, tuple(effects.effects))
    return WrittenAction(action, effects.costs)


def _durative(
    call: Atom, section: Place, fields: dict[str, int], conditions: ConditionReader, scope: Scope
) -> WrittenAction:
    duration, effects = DurationReader(conditions, scope), EffectReader(conditions)
    if ":duration" in fields:
        duration.read(section.item(fields[":duration"]))
    elif ":duration" not in section.group:
        message = f"the durative action `{call.name}` has no `:duration`"
        section.item(1).error(message, "add `:duration (= ?duration VALUE)`")
    timed = TimedReader(conditions, effects)
    index = fields.get(":condition")
    parts = timed.conditions(section.item(index), scope) if index else []
    if ":effect" in fields:
        timed.read_effects(section.item(fields[":effect"]), Context(scope))
    at_start, over_all, at_end = (
        joined([part for part in parts if part.time == time])
        for time in ("at start", "over all", "at end")
    )
    action = Action(
        call,
        tuple(scope.values()),
        at_start,
        tuple(timed.effects["at start"]),
        duration=(Case((duration.least,)),),
        durative=Durative(over_all, at_end, tuple(timed.effects["at end"]), duration.longest),
    )
    return WrittenAction(action, effects.costs, duration.terms, timed.remembered)


def _parameters(
    section: Place, index: int | None, conditions: ConditionReader
) -> dict[str, Parameter]:
    if index is None:
        return {}
    declarations = section.group[index]
    if isinstance(declarations, list):
        return conditions.variables(declarations)
    section.item(index).expected("a list of variables", "write `:parameters (?x - TYPE ...)`")
    return {}


def _fields(section: Place) -> dict[str, int]:
    """The index of each field's value."""
    group, known = section.group, _FIELDS[head(section.group)]
    kind = "a durative action" if ":duration" in known else "an action"
    fields: dict[str, int] = {}
    index = 2
    while index < len(group):
        keyword, place = group[index], section.item(index)
        has_value = index + 1 < len(group) and group[index + 1] not in _KEYWORDS
        if isinstance(keyword, list):
            place.expected("a keyword such as `:effect`", "join several parts with `(and ...)`")
            has_value = False
        elif keyword in _UNSUPPORTED_FIELDS:
            place.unsupported(*_UNSUPPORTED_FIELDS[keyword])
        elif keyword not in known:
            message = f"`{sketch(keyword)}` is no part of {kind}"
            place.unknown(message, keyword, known, f"{kind} has {', '.join(known)}")
        elif keyword in fields:
            place.error(f"a second `{keyword}`", "join the two")
        elif not has_value:
            place.error(f"nothing follows `{keyword}`", "write `()` for an empty one")
        else:
            fields[keyword] = index + 1
        index += 1 + has_value
    return fields
