"""What validation found, as data and as text."""

from typing import Any

from satplan.plans.validation import Conflict, Failure, Findings, Mention
from satplan.render.data import number_data
from satplan.render.text import counted, number

_CLASHES = {
    "delete-read": "{first} deletes {fact}, which {second} reads",
    "add-read": "{first} adds {fact}, which {second} reads",
    "add-delete": "{first} adds {fact}, which {second} deletes",
    "resource": "{first} and {second} both use {fact}, which has no unit to spare",
}


def findings_data(findings: Findings) -> dict[str, Any]:
    return {
        "form": findings.form,
        "action_count": findings.action_count,
        "cost": None if findings.cost is None else number_data(findings.cost),
        "failure": findings.failure and _failure_data(findings.failure),
        "conflicts": [
            {
                "step": number_data(step),
                "actions": [first.action, second.action],
                "lines": [first.line, second.line],
                "fact": fact,
                "kind": kind,
            }
            for step, first, second, fact, kind in findings.conflicts
        ],
        "more_conflicts": findings.more_conflicts,
        "wrong_durations": [
            _mention_data(at) | {"written": number_data(written), "stated": number_data(stated)}
            for at, written, stated in findings.wrong_durations
        ],
    }


def _mention_data(mention: Mention | None) -> dict[str, Any]:
    return dict(zip(("index", "action", "line"), mention or (None, None, None), strict=True))


def _failure_data(failure: Failure) -> dict[str, Any]:
    culprit = failure.changed_by and _mention_data(failure.changed_by) | {"fact": failure.change}
    return _mention_data(failure.at) | {"fact": failure.fact, "last_changed_by": culprit}


def findings_text(findings: Findings) -> str:
    size = f"{findings.form} plan of {counted(findings.action_count, 'action')}"
    if findings.valid:
        assert findings.cost is not None
        return f"Valid: {size}, cost {number(findings.cost)}."
    lines = [f"Invalid: {size}."]
    if conflicts := findings.conflicts:
        lead = "The first " if findings.more_conflicts else ""
        moment = "time" if findings.form == "timed" else "step"
        lines += ["", f"{lead}{counted(len(conflicts), 'conflict')}:"]
        lines += [f"  {moment} {number(each.step)}: {_conflict(each)}" for each in conflicts]
    if findings.wrong_durations:
        lines += ["", "Wrong durations:"]
        lines += [
            f"  {_cited(at)} takes {number(stated)}, not {number(written)}"
            for at, written, stated in findings.wrong_durations
        ]
    if findings.failure:
        lead = "Run one at a time as written, it fails:" if conflicts else "It fails:"
        lines += ["", lead, *_failure(findings.failure)]
    return "\n".join(lines)


def _cited(mention: Mention) -> str:
    return f"{mention.action} on line {mention.line}"


def _conflict(conflict: Conflict) -> str:
    _, first, second, fact, kind = conflict
    sentence = _CLASHES[kind].format(first=_cited(first), second=_cited(second), fact=fact)
    return f"{sentence} [{kind}]"


def _failure(failure: Failure) -> list[str]:
    who = _cited(failure.at) if failure.at else "the goal"
    if failure.changed_by:
        cause = f"last changed by {_cited(failure.changed_by)}, which left {failure.change}"
    else:
        cause = "the initial state does not give that, and no earlier action changes it"
    return [f"  {who} needs {failure.fact}", f"  {cause}"]
