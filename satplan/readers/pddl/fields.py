"""The `:keyword VALUE` pairs of an action or an axiom."""

from satplan.model.formulas import Parameter
from satplan.readers.pddl.conditions import ConditionReader
from satplan.readers.pddl.syntax import Place, head, sketch

_FIELDS = {
    ":action": ("an action", (":parameters", ":vars", ":precondition", ":effect")),
    ":durative-action": (
        "a durative action",
        (":parameters", ":duration", ":condition", ":effect"),
    ),
    ":axiom": ("an axiom", (":vars", ":context", ":implies")),
}
_KEYWORDS = tuple(keyword for _, keywords in _FIELDS.values() for keyword in keywords)
_UNSUPPORTED_FIELDS = {
    ":vars": ("`:vars` in durative actions", "move them to `:parameters`"),
    ":observe": ("sensing actions", "state every fact in `:init`"),
    ":expansion": ("action expansions", "state the action's own effect"),
}


def read_fields(section: Place, start: int) -> dict[str, int]:
    """The index of each field's value."""
    group = section.group
    kind, known = _FIELDS[head(group)]
    fields: dict[str, int] = {}
    index = start
    while index < len(group):
        keyword, place = group[index], section.item(index)
        has_value = index + 1 < len(group) and group[index + 1] not in _KEYWORDS
        if isinstance(keyword, list):
            hint = "join several parts with `(and ...)`"
            place.expected(f"a keyword such as `{known[-1]}`", hint)
            has_value = False
        elif keyword not in known and keyword in _UNSUPPORTED_FIELDS:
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


def declared_variables(
    section: Place, index: int | None, conditions: ConditionReader
) -> dict[str, Parameter]:
    """Those of a `:parameters` or `:vars` field, by their written names."""
    if index is None:
        return {}
    declarations = section.group[index]
    if isinstance(declarations, list):
        return conditions.variables(declarations)
    hint = f"write `{section.group[index - 1]} (?x - TYPE ...)`"
    section.item(index).expected("a list of variables", hint)
    return {}
