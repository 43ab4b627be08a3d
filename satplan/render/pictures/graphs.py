"""The net in the languages of Graphviz and Mermaid."""

import re

from satplan.plans.deordering import Edge
from satplan.plans.schedule import Schedule
from satplan.render.nets import joint
from satplan.render.pictures.canvas import numbered
from satplan.render.text import number

_RED, _PINK = "#c4351c", "#fde5de"
_STROKES = {"enables": "solid", "resource": "dotted"}
_NOT_PLAIN = re.compile(r"[^\w (),.-]|(?<![^\W_])_|_(?![^\W_])")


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
    earliest, finish, _, slack = map(number, schedule.times[action])
    return f"{earliest} to {finish}, slack {slack}"


def _quoted(*lines: str) -> str:
    """Graphviz reads both backslashes and HTML entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " ", "\r": " "})
    return '"{}"'.format("\\n".join(line.translate(escapes) for line in lines))


def _entities(text: str) -> str:
    """Mermaid reads HTML and Markdown in a label, and `#34;` as the character of that code."""
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", text)
