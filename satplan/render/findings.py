"""What validation found, as data and as text."""

from typing import Any

from satplan.model.numeric import show_number
from satplan.plans.shortfalls import Shortfall, TermValue
from satplan.plans.simulation import Flaw
from satplan.plans.validation import Findings, Location, OffCalendar, WrongDuration
from satplan.readers.plan import read_from
from satplan.readers.report import counted
from satplan.render.reports import plain, violations_data
from satplan.render.text import violation_lines
from satplan.semantics.snap import GAP_TIME

MAX_NUMBERS = 12
"""Lines of each kind about the numbers of a failure. A quantifier may compare thousands."""
_CONFLICTS = {
    "delete-read": "{first} deletes {fact}, which {second} reads",
    "add-read": "{first} adds {fact}, which {second} reads",
    "add-delete": "{first} adds {fact}, which {second} deletes",
    "change-read": "{first} changes {fact}, which {second} reads",
    "assign-change": "{first} sets {fact}, which {second} changes too",
    "resource": "{first} and {second} both use {fact}, which has no unit to spare",
}
_EVENTS = {
    None: "{}",
    "start": "the start of {}",
    "during": "the `over all` condition of {}",
    "end": "the end of {}",
    "literals": "a timed literal",
}


def findings_data(findings: Findings) -> dict[str, Any]:
    return {
        "form": findings.form,
        "action_count": findings.action_count,
        "cost": plain(findings.cost),
        **violations_data(findings.violations),
        **({"maximizes": True} if findings.maximizes else {}),
        **({} if findings.makespan is None else {"makespan": plain(findings.makespan)}),
        **({"narrow_gap": plain(findings.narrow_gap)} if findings.narrow_gap else {}),
        "failure": findings.failure and _failure_data(findings.failure),
        "conflicts": [
            {
                "step": plain(step),
                "actions": [first.action, second.action],
                "lines": [first.line, second.line],
                "fact": fact,
                "kind": kind,
                **({} if first.time is None else {"events": [first.event, second.event]}),
            }
            for step, first, second, fact, kind in findings.conflicts
        ],
        "more_conflicts": findings.more_conflicts,
        **({} if findings.lines_used is None else {"lines_used": list(findings.lines_used)}),
        "wrong_durations": list(map(_duration_data, findings.wrong_durations)),
        **(
            {"off_calendar": list(map(_calendar_data, off))}
            if (off := findings.off_calendar)
            else {}
        ),
    }


def _calendar_data(off: OffCalendar) -> dict[str, Any]:
    times = {"start": plain(off.start), "duration": plain(off.duration)}
    window = off.next_window and list(map(plain, off.next_window))
    return (
        _location_data(off.at) | times | {"resources": list(off.resources), "next_window": window}
    )


def _duration_data(wrong: WrongDuration) -> dict[str, Any]:
    longest = {} if wrong.longest == wrong.stated else {"longest": plain(wrong.longest)}
    durations = {"written": plain(wrong.written), "stated": plain(wrong.stated), **longest}
    return _location_data(wrong.at) | durations


def _location_data(location: Location | None) -> dict[str, Any]:
    index, action, line, event, time = location or Location(None, None, None)
    when = {} if time is None else {"event": event, "time": plain(time)}
    return {"index": index, "action": action, "line": line, **when}


def _failure_data(failure: Flaw[Location]) -> dict[str, Any]:
    culprit = failure.changed_by and _location_data(failure.changed_by) | {"fact": failure.change}
    numbers = _shortfall_data(failure.numbers) if failure.numbers else {}
    broken = {"constraint": failure.fact, "reason": failure.broken} if failure.broken else {}
    need = {"fact": failure.fact, "last_changed_by": culprit}
    return _location_data(failure.at) | need | numbers | broken


def _shortfall_data(numbers: Shortfall[Location]) -> dict[str, Any]:
    return {
        "comparisons": plain(numbers.comparisons),
        "values": [
            {"term": term, "value": plain(value), "last_changed_by": by and _location_data(by)}
            for term, value, by in numbers.values
        ],
        "zero_divisors": list(numbers.zero_divisors),
    }


def findings_text(findings: Findings) -> str:
    used = findings.lines_used
    return _verdict(findings) + (f"\nThe plan was {read_from(used)}." if used else "")


def _verdict(findings: Findings) -> str:
    size = f"{findings.form} plan of {counted(findings.action_count, 'action')}"
    if findings.valid:
        assert findings.cost is not None
        end = "" if findings.makespan is None else f", makespan {show_number(findings.makespan)}"
        sense = " (a metric to maximise)" if findings.maximizes else ""
        verdict = f"Valid: {size}, cost {show_number(findings.cost)}{sense}{end}."
        verdict = "\n".join([verdict, *violation_lines(findings.violations)])
        if not findings.narrow_gap:
            return verdict
        return (
            f"{verdict}\nIt relies on a gap of {show_number(findings.narrow_gap)} "
            "between events that "
            f"interfere. satplan leaves {show_number(GAP_TIME)}; `--fix` looks for such times."
        )
    lines = [f"Invalid: {size}."]
    if conflicts := findings.conflicts:
        lead = "The first " if findings.more_conflicts else ""
        moment = "time" if findings.form == "timed" else "step"
        lines += ["", f"{lead}{counted(len(conflicts), 'conflict')}:"]
        for step, first, second, fact, kind in conflicts:
            clash = _CONFLICTS[kind].format(first=_cited(first), second=_cited(second), fact=fact)
            lines.append(f"  {moment} {show_number(step)}: {clash} [{kind}]")
    if findings.wrong_durations:
        lines += ["", "Wrong durations:", *map(_wrong_duration, findings.wrong_durations)]
    if findings.off_calendar and findings.form == "timed":
        lines += ["", "Outside the calendars:", *map(_off_calendar, findings.off_calendar)]
    elif findings.off_calendar:
        lines += ["", "It does not fit the calendars:", *map(_misfit, findings.off_calendar)]
    if findings.failure:
        singly = conflicts and not findings.temporal
        lead = "Run one at a time as written, it fails:" if singly else "It fails:"
        lines += ["", lead, *_failure(findings.failure)]
    return "\n".join(lines)


def _cited(location: Location) -> str:
    return _EVENTS[location.event].format(f"{location.action} on line {location.line}")


def _when(location: Location | None) -> str:
    return (
        ""
        if location is None or location.time is None
        else f" at time {show_number(location.time)}"
    )


def _off_calendar(off: OffCalendar) -> str:
    span = f"from {show_number(off.start)} to {show_number(off.start + off.duration)}"
    advice = "no later one is long enough"
    if off.next_window:
        advice = f"the next that is long enough opens at {show_number(off.next_window.opens)}"
    return f"  {_cited(off.at)} runs {span}, within no window of {off.resources[0]}; {advice}"


def _misfit(off: OffCalendar) -> str:
    needs = f"takes {show_number(off.duration)} and cannot start before {show_number(off.start)}"
    lack = "have no such window in common" if off.resources[1:] else "has no such window"
    return f"  {_cited(off.at)} {needs}; from then on {' and '.join(off.resources)} {lack}"


def _wrong_duration(wrong: WrongDuration) -> str:
    at, written, least, longest = wrong
    allowed = show_number(least)
    if longest != least:
        allowed = (
            f"at least {allowed}" if longest is None else f"{allowed} to {show_number(longest)}"
        )
    given = "but the plan gives no duration" if written is None else f"not {show_number(written)}"
    return f"  {_cited(at)} takes {allowed}, {given}"


def _failure(failure: Flaw[Location]) -> list[str]:
    if failure.broken:
        culprit = f" by {_cited(failure.at)}{_when(failure.at)}" if failure.at else ""
        return [f"  the constraint {failure.fact} is broken{culprit}", f"  {failure.broken}"]
    who = _cited(failure.at) if failure.at else "the goal"
    by, numbers = failure.changed_by, failure.numbers
    lines = _shortfall(numbers, failure.fact) if numbers else []
    if by and not (numbers and any(value.changed_by == by for value in numbers.values)):
        lines.insert(0, f"last changed by {_cited(by)}{_when(by)}, which left {failure.change}")
    lines = lines or ["the initial state does not give that, and no earlier action changes it"]
    return [f"  {line}" for line in (f"{who} needs {failure.fact}{_when(failure.at)}", *lines)]


def _shortfall(numbers: Shortfall[Location], need: str) -> list[str]:
    compared = [
        f"{'that' if text == need else text} compares {show_number(left)} with {show_number(right)}"
        for text, left, right in numbers.comparisons
        if left is not None and right is not None
    ]
    zeros = [f"it divides by {divisor}, which is 0" for divisor in numbers.zero_divisors]
    lines = []
    for alike in compared, zeros, list(map(_term_value, numbers.values)):
        more = len(alike) - MAX_NUMBERS
        lines += alike[:MAX_NUMBERS] + [f"and {more:,} more"] * (more > 0)
    return lines


def _term_value(found: TermValue[Location]) -> str:
    term, value, by = found
    if value is None:
        return f"{term} has no value: the initial state gives none, nor does an earlier action"
    origin = f"last changed by {_cited(by)}{_when(by)}" if by else "as in the initial state"
    return f"{term} is {show_number(value)}, {origin}"
