"""A net that was saved as JSON, checked for its version and its shape."""

import json
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from satplan.model.source import InputError, Source
from satplan.readers.numbers import number
from satplan.readers.report import Page, Reporter

FORMAT, VERSION = "satplan-net", 1
TEMPORAL_VERSION = 2
"""Edges join starts and ends. Other nets are written as before, so older releases read them."""
CALENDAR_VERSION = 3
"""As the first, but a calendar binds the starts of actions."""
EVENTS = ("start", "end", "literals")
JOINTS = ("end-start", "start-start", "end-end", "start-end")
REASONS = ("enables", "protects", "interferes", "resource")

_Check = Callable[[Any], bool]


def json_object(source: Source) -> dict[str, Any]:
    """A JSON object, with its decimal numbers exact."""
    try:
        data = json.loads(source.text, parse_float=_exact)
    except json.JSONDecodeError as error:
        report = Reporter([source])
        hint = "is the file cut short, or was it edited?"
        Page(source, report).add("error", error.pos, f"this is not JSON: {error.msg}", hint)
        raise InputError(report.diagnostics()) from None
    except (RecursionError, ValueError):
        raise damaged(source, "its nesting or its numbers are too large") from None
    return data if isinstance(data, dict) else {}


def _exact(text: str) -> int | Fraction | None:
    value = number(text)
    return int(value) if value is not None and value.denominator == 1 else value


def read_net(source: Source) -> dict[str, Any]:
    """A saved net, with each entry as a row. Its times and steps are worked out again, not read."""
    data = json_object(source) if source.text.lstrip().startswith("{") else {}
    if data.get("format") != FORMAT:
        hint = "give a task and then its plan, or one file from `satplan net -o FILE.json`"
        raise InputError.saying("this is not a saved net", hint, source.name)
    if data.get("version") not in (VERSION, TEMPORAL_VERSION, CALENDAR_VERSION):
        hint = "upgrade satplan, or write the net again"
        message = f"the net has format version {data.get('version')!r}, "
        message += f"and satplan reads {VERSION} to {CALENDAR_VERSION}"
        raise InputError.saying(message, hint, source.name)
    whole = {"title": str, "timed": bool, "capacities": dict}
    whole |= {"actions": list, "edges": list, "links": list, "levels": list, "closed": list}
    data = {"levels": [], "closed": []} | data
    for name, kind in whole.items():
        if not isinstance(data.get(name), kind):
            raise damaged(source, f"`{name}` is missing or of the wrong type")
    if not all(type(units) is int and units > 0 for units in data["capacities"].values()):
        raise damaged(source, "a capacity is not a whole number above 0")
    checks = _entry_checks(data)
    for name in "actions", "edges", "links", "levels", "closed":
        data[name] = _rows(source, name, data[name], checks[name])
    for place, level in enumerate(data["levels"]):
        level[2] = _rows(source, f"levels[{place}].changes", level[2], checks["changes"])
        if not level[2] or not _follows_plan(level[2], data["version"]):
            raise damaged(source, f"`levels[{place}].changes` does not follow the plan")
    for place, (_, start, end) in enumerate(data["closed"]):
        if end is not None and end < start:
            raise damaged(source, f"`closed[{place}]` ends before it starts")
    for place, (earlier, later, *_) in enumerate(data["edges"]):
        if earlier == later:
            raise damaged(source, f"`edges[{place}]` joins an action to itself")
        if earlier > later and data["version"] != TEMPORAL_VERSION:
            raise damaged(source, f"`edges[{place}]` does not lead to a later action")
    return data


def _follows_plan(changes: list[list[Any]], version: int) -> bool:
    """A change in a temporal net has an action or else a time, and they come in any order."""
    if version != TEMPORAL_VERSION:
        return all(one[0] < later[0] for one, later in pairwise(changes))
    return all(
        (event == "literals") == (action is None) == (time is not None)
        for action, _, event, time in changes
    )


def _rows(
    source: Source, name: str, entries: Sequence[Any], checks: dict[str, _Check]
) -> list[list[Any]]:
    for place, entry in enumerate(entries):
        for field, holds in checks.items():
            if not (isinstance(entry, dict) and field in entry and holds(entry[field])):
                raise damaged(source, f"`{name}[{place}].{field}` is missing or not allowed")
    return [[_value(field, entry[field]) for field in checks] for entry in entries]


def _value(field: str, value: Any) -> Any:
    if type(value) is int and field not in ("from", "to", "action"):
        return Fraction(value)
    return tuple(value) if isinstance(value, list) else value


def damaged(source: Source, why: str) -> InputError:
    hint = "write it again from the task and the plan"
    return InputError.saying(f"the file is damaged: {why}", hint, source.name)


def _entry_checks(data: dict[str, Any]) -> dict[str, dict[str, _Check]]:
    def text(value: Any) -> bool:
        return isinstance(value, str) and value.encode(errors="replace").decode() == value

    def action(value: Any) -> bool:
        return type(value) is int and 0 <= value < len(data["actions"])

    def amount(value: Any) -> bool:
        return type(value) in (int, Fraction) and abs(value) < 10**150

    def duration(value: Any) -> bool:
        return amount(value) and value >= 0

    def resource(value: Any) -> bool:
        return text(value) and value in data["capacities"]

    def resources(value: Any) -> bool:
        return isinstance(value, list) and all(map(resource, value))

    def optional(check: _Check) -> _Check:
        return lambda value: value is None or check(value)

    checks: dict[str, dict[str, _Check]] = {
        "actions": {"name": text, "duration": duration, "uses": resources},
        "edges": {"from": action, "to": action, "reason": REASONS.__contains__, "fact": text},
        "links": {"from": optional(action), "to": optional(action), "fact": text},
        "levels": {"term": text, "initial": optional(amount), "changes": lambda v: type(v) is list},
        "changes": {"action": action, "value": amount},
        "closed": {"resource": resource, "start": duration, "end": optional(duration)},
    }
    if data["version"] != VERSION:
        checks["actions"] |= {"release": duration, "deadline": optional(duration)}
    if data["version"] == TEMPORAL_VERSION:
        checks["edges"] |= {"joins": JOINTS.__contains__, "lag": duration}
        checks["changes"] |= {"action": optional(action), "event": EVENTS.__contains__}
        checks["changes"] |= {"time": optional(duration)}
    return checks
