"""What was meant by an undeclared name that has to do with numbers."""

from collections.abc import Container

from satplan.readers.numbers import number
from satplan.readers.pddl.syntax import Group, head

ASSIGNMENTS = frozenset({"increase", "decrease", "assign", "scale-up", "scale-down"})
_SPELLINGS = {
    "=>": ">=",
    "=<": "<=",
    "==": "=",
    "!=": "(not (= ...))",
    "<>": "(not (= ...))",
    "+=": "increase",
    "-=": "decrease",
    "set": "assign",
    "scale_up": "scale-up",
    "scale_down": "scale-down",
}
_RELATIONS, _OPERATORS = ("<", "<=", "=", ">=", ">"), ("+", "-", "*", "/")


def in_place_of_predicate(group: Group, functions: Container[str]) -> str | None:
    name = head(group)
    if name in functions:
        return "it is a function: compare it, change it with `assign`, or in `:init` use `=`"
    if name in _SPELLINGS and len(group) == 3 and any(map(_is_value, group[1:])):
        return f"did you mean `{_SPELLINGS[name]}`?"
    if name in ASSIGNMENTS:
        return f"`{name}` belongs in an effect, outside any `not`"
    if name in _RELATIONS:
        return "a comparison belongs in a condition"
    return "compare this value, as in `(> VALUE 0)`" if name in _OPERATORS else None


def in_place_of_function(group: Group, predicates: Container[str]) -> str | None:
    name = head(group)
    if name in _RELATIONS or name in predicates:
        return "this is true or false, and a number is needed here"
    if name in _OPERATORS:
        return "only a function can be given a value"
    if name in ("total-time", "total_time"):
        return "only the metric can read `(total-time)`"
    if number(name) is not None:
        return "write a number without brackets"
    nested = any(isinstance(each, list) for each in group[1:])
    return "arithmetic has only `+`, `-`, `*` and `/`" if nested else None


def _is_value(node: str | Group) -> bool:
    return isinstance(node, list) or number(node) is not None
