"""The `:action` sections of a domain."""

from fractions import Fraction
from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, Parameter
from satplan.model.lifted import Action
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.effects import Context, EffectReader
from satplan.readers.pddl.syntax import Place, sketch
from satplan.readers.pddl.vocabulary import Vocabulary

_FIELDS = (":parameters", ":precondition", ":effect")
_UNSUPPORTED_FIELDS = {
    ":vars": ("local variables (`:vars`)", "move them to `:parameters`"),
    ":observe": ("sensing actions", "state every fact in `:init`"),
    ":expansion": ("action expansions", "state the action's own effect"),
}


class WrittenAction(NamedTuple):
    """An action at unit cost, and the cost terms that count if the problem's metric asks."""

    action: Action
    costs: list[tuple[Fraction | Atom, Place]]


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
                section.item(1).expected("the action's name", "write `(:action NAME ...)`")
    return actions


def _action(name: str, section: Place, vocabulary: Vocabulary) -> WrittenAction:
    fields = _fields(section)
    conditions = ConditionReader(vocabulary, section.document)
    scope = _parameters(section, fields.get(":parameters"), conditions)
    effects = EffectReader(conditions)
    precondition = (
        conditions.condition(section.group, fields[":precondition"], scope)
        if ":precondition" in fields
        else TRUE
    )
    if ":effect" in fields:
        effects.read(section.group, fields[":effect"], Context(scope))
    parameters = tuple(scope.values())
    call = Atom(name, tuple(parameter.name for parameter in parameters))
    action = Action(call, parameters, precondition, tuple(effects.effects))
    return WrittenAction(action, effects.costs)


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
    group = section.group
    fields: dict[str, int] = {}
    index = 2
    while index < len(group):
        keyword, place = group[index], section.item(index)
        has_value = index + 1 < len(group) and group[index + 1] not in _FIELDS
        if isinstance(keyword, list):
            place.expected("a keyword such as `:effect`", "join several parts with `(and ...)`")
            has_value = False
        elif keyword in _UNSUPPORTED_FIELDS:
            place.unsupported(*_UNSUPPORTED_FIELDS[keyword])
        elif keyword not in _FIELDS:
            message = f"`{sketch(keyword)}` is no part of an action"
            place.unknown(message, keyword, _FIELDS, f"an action has {', '.join(_FIELDS)}")
        elif keyword in fields:
            place.error(f"a second `{keyword}`", "join the two")
        elif not has_value:
            place.error(f"nothing follows `{keyword}`", "write `()` for an empty one")
        else:
            fields[keyword] = index + 1
        index += 1 + has_value
    return fields
