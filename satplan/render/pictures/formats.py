"""A net as a file, in the format that its suffix names: a chart, a graph, data or a calendar."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from satplan.model.numeric import show_number
from satplan.model.request import UsageError
from satplan.plans.deordering import Edge
from satplan.plans.levels import named_levels
from satplan.plans.schedule import Schedule
from satplan.render.files import is_stream
from satplan.render.nets import joint, net_data, numbered, shown_time

Chart: TypeAlias = Literal["pert", "gantt", "levels"]
Format: TypeAlias = Literal["svg", "html", "dot", "mmd", "json", "csv", "ics"]
_RED, _PINK = "#c4351c", "#fde5de"
_STROKES = {"enables": "solid", "resource": "dotted"}
_NOT_PLAIN = re.compile(r"[^\w (),.-]|(?<![^\W_])_|_(?![^\W_])")


def format_of(path: str | os.PathLike[str]) -> Format:
    """The format that a suffix names. A stream may have no suffix, and then gets JSON."""
    known: tuple[Format, ...] = get_args(Format)
    for name in known:
        if Path(path).suffix.lower() == f".{name}":
            return name
    if is_stream(path):
        return "json"
    raise UsageError(f"{os.fspath(path)!r} must end in one of .{', .'.join(known)}")


def check_dated(kind: Format, dated: bool) -> None:
    if kind == "ics" and not dated:
        message = "a calendar needs a start and a unit, as in --start 2027-03-01T06:00 --unit hours"
        raise UsageError(message)


def net_as(
    schedule: Schedule, kind: Format, chart: Chart = "pert", levels: Sequence[str] = ()
) -> str:
    """A net as the text of a file. `chart` chooses what an SVG shows, and `levels` adds numbers."""
    for name, given, allowed in ("format", kind, Format), ("chart", chart, Chart):
        if given not in get_args(allowed):
            raise UsageError(f"the {name} must be one of {', '.join(get_args(allowed))}")
    shown = named_levels(schedule.levels, levels)
    if kind == "json":
        return json.dumps(net_data(schedule)) + "\n"
    if dates := schedule.dates:
        # No other date is later, so this finds a plan that runs past the last.
        dates.rounded(schedule.makespan)
    if kind in ("csv", "ics"):
        from satplan.render.exports import csv_text, ics_text

        check_dated(kind, dates is not None)
        return ics_text(schedule, dates) if dates and kind == "ics" else csv_text(schedule)
    if kind in ("dot", "mmd"):
        return dot_text(schedule) if kind == "dot" else mermaid_text(schedule)
    from satplan.render.pictures import gantt, page, pert
    from satplan.render.pictures.levels import levels_svg

    if kind == "html":
        return page.page_html(schedule, shown)
    if chart != "levels":
        return (pert.pert_svg if chart == "pert" else gantt.gantt_svg)(schedule, shown)
    if not schedule.levels:
        raise UsageError("the plan changes no number, so it has no levels to draw")
    return levels_svg(schedule, shown or schedule.levels)


def dot_text(schedule: Schedule) -> str:
    lines = [
        f"digraph {_quoted(schedule.title)} {{",
        "  rankdir=LR;",
        '  node [shape=box, style="rounded,filled", fillcolor="#e9f1fa", fontname=Helvetica];',
        "  edge [fontname=Helvetica, fontsize=10];",
    ]
    red = f', color="{_RED}", penwidth=2'
    for action, times in enumerate(schedule.times):
        look = "" if times.slack else f'{red}, fillcolor="{_PINK}"'
        text = _quoted(numbered(schedule, action), _times(schedule, action))
        lines.append(f"  a{action + 1} [label={text}{look}];")
    for edge in schedule.edges:
        look = _STROKES.get(edge.reason, "dashed") + (red if schedule.is_critical(edge) else "")
        text = _quoted(*_joint(schedule, edge), edge.reason, edge.fact)
        look += ", constraint=false" if edge.source > edge.target else ""
        lines.append(f"  a{edge.source + 1} -> a{edge.target + 1} [label={text}, style={look}];")
    return "\n".join([*lines, "}\n"])


def mermaid_text(schedule: Schedule) -> str:
    lines = ["flowchart LR", f"  classDef critical fill:{_PINK},stroke:{_RED},stroke-width:2px"]
    for action, times in enumerate(schedule.times):
        text = f"{action + 1}: {_entities(schedule.actions[action].name)}"
        look = "" if times.slack else ":::critical"
        lines.append(f'  a{action + 1}["{text}<br>{_times(schedule, action)}"]{look}')
    for edge in schedule.edges:
        arrow = "-->" if edge.reason == "enables" else "-.->"
        text = "<br>".join([*_joint(schedule, edge), f"{edge.reason} {_entities(edge.fact)}"])
        lines.append(f'  a{edge.source + 1} {arrow}|"{text}"| a{edge.target + 1}')
    if tight := [str(at) for at, edge in enumerate(schedule.edges) if schedule.is_critical(edge)]:
        lines.append(f"  linkStyle {','.join(tight)} stroke:{_RED},stroke-width:3px")
    return "\n".join([*lines, ""])


def _joint(schedule: Schedule, edge: Edge) -> list[str]:
    return [joint(edge)] if schedule.temporal else []


def _times(schedule: Schedule, action: int) -> str:
    earliest, finish = (shown_time(schedule, time) for time in schedule.times[action][:2])
    return f"{earliest} to {finish}, slack {show_number(schedule.times[action].slack)}"


def _quoted(*lines: str) -> str:
    """Graphviz reads both backslashes and HTML entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " ", "\r": " "})
    return '"{}"'.format("\\n".join(line.translate(escapes) for line in lines))


def _entities(text: str) -> str:
    """Mermaid reads HTML and Markdown in a label, and `#34;` as the character of that code."""
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", text)
