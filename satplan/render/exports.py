"""A net for people's own tools: CSV (RFC 4180) for spreadsheets, and iCalendar (RFC 5545)."""

import csv
import io
import re
from collections import Counter
from datetime import UTC, datetime
from fractions import Fraction
from functools import cache
from uuid import UUID, uuid5

from satplan.model.numeric import show_number
from satplan.plans.dates import Dates
from satplan.plans.deordering import Edge
from satplan.plans.schedule import Schedule
from satplan.render.nets import joint, numbered, printable, shown_time

COLUMNS = ("name", "arguments", "start", "end", "duration", "slack", "resources", "waits_for")
MAX_CELL = 32_767
"""Characters, in Excel."""
_CALL = re.compile(r"\((\S+) ?(.*)\)|('(?:[^'\\]|\\.)*'|[^(']+)\((.*)\)", re.DOTALL)
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
"""Some spreadsheets pass over spaces, and take the full-width signs too."""
_NAMESPACE = UUID("6f1c1f0e-52b4-4c0b-9d0c-3a1f5b7e8a42")
"""Of the events' UIDs. With another, an import would repeat the events of an earlier one."""
_EPOCH = datetime(2025, 1, 1, tzinfo=UTC)


def csv_text(schedule: Schedule) -> str:
    """A row for each action, in the order of their starts."""
    dates, waits = schedule.dates, _waits(schedule)
    zoned = dates if dates and dates.start.tzinfo else None
    rows = [[*COLUMNS, "number", *(("start_offset", "end_offset") if zoned else ())]]
    shown, amount = cache(lambda time: shown_time(schedule, time)), cache(show_number)
    for at in schedule.by_start:
        action, (start, end, _, slack) = schedule.actions[at], schedule.times[at]
        times = shown(start), shown(end), amount(action.duration), amount(slack)
        row = [*_name_and_arguments(action.name), *times, "; ".join(action.uses), waits[at]]
        # A spreadsheet takes a date with an offset for text.
        offsets = (_offset(zoned, start), _offset(zoned, end)) if zoned else ()
        rows.append([*map(_as_text, row), str(at + 1), *offsets])
    csv.writer(file := io.StringIO()).writerows(rows)
    # Without the byte order mark, Excel reads UTF-8 as the system's code page.
    return text if (text := file.getvalue()).isascii() else f"\ufeff{text}"


def ics_text(schedule: Schedule, dates: Dates) -> str:
    """An event for each action. Its UID comes from the names of the task and the action alone."""
    from icalendar import Calendar, Event

    calendar, now, waits = Calendar(), datetime.now(UTC), _waits(schedule)
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//satplan//satplan//EN")
    repeats: Counter[str] = Counter()
    for at in schedule.by_start:
        action, times, event = schedule.actions[at], schedule.times[at], Event()
        repeats[action.name] += 1
        identity = ascii((schedule.title, action.name, repeats[action.name]))
        start, end = (dates.rounded(time, whole=True) for time in times[:2])
        if dates.start.tzinfo:
            start, end = start.astimezone(UTC), end.astimezone(UTC)
        notes = {
            "Plan": f"{schedule.title}, action {at + 1}",
            f"Duration in {dates.unit}": show_number(action.duration),
            f"Slack in {dates.unit}": show_number(times.slack),
            "Resources": "; ".join(action.uses),
            "Waits for": waits[at],
        }
        lines = (f"{label}: {printable(note)}" for label, note in notes.items() if note)
        event.add("uid", str(uuid5(_NAMESPACE, identity)))
        event.add("dtstamp", now)
        # A calendar keeps the event that it has, unless the new one has a higher number.
        event.add("sequence", max(int((now - _EPOCH).total_seconds()), 0))
        event.add("summary", printable(" ".join(_name_and_arguments(action.name)).strip()))
        event.add("dtstart", start)
        # An end must be later than the start. An event without one takes no time.
        if end > start:
            event.add("dtend", end)
        event.add("description", "\n".join(lines))
        for resource in action.uses:
            event.add("resources", printable(resource))
        calendar.add_component(event)
    return str(calendar.to_ical(), "utf-8")


def _name_and_arguments(call: str) -> tuple[str, str]:
    """The parts of `(name a b)` or `name(a,b)`. A saved net has only such text."""
    found = _CALL.fullmatch(call)
    return (found[1] or found[3], found[2] or found[4] or "") if found else (call, "")


def _waits(schedule: Schedule) -> list[str]:
    """For each action, those directly before it, and the time that it waits for, if any."""
    leading: list[list[Edge]] = [[] for _ in schedule.actions]
    for edge in schedule.edges:
        leading[edge.target].append(edge)
    waits = []
    for action, times, edges in zip(schedule.actions, schedule.times, leading, strict=True):
        named = [
            numbered(schedule, edge.source) + f", {joint(edge)}" * (edge.joint != "end-start")
            for edge in edges
        ]
        if sum(len(each) + 2 for each in named) > MAX_CELL - 100:
            named = [str(edge.source + 1) for edge in edges]
        if 0 < action.release == times.earliest:
            named.append(f"time {shown_time(schedule, action.release)}")
        waits.append("; ".join(named))
    return waits


def _offset(dates: Dates, time: Fraction) -> str:
    digits = f"{dates.rounded(time):%z}"
    return f"UTC{digits[:3]}:{digits[3:5]}"


def _as_text(cell: str) -> str:
    """The cell, after an apostrophe if a spreadsheet would take it for a formula."""
    return "'" * bool(_FORMULA.match(cell)) + printable(cell)
