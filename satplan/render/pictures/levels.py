"""The levels of numbers along the plan: for each a line in steps, on a scale of its own."""

from collections.abc import Sequence
from fractions import Fraction

from satplan.model.numeric import show_number
from satplan.plans.levels import Level
from satplan.plans.schedule import Schedule
from satplan.render.nets import BY_CLOCK, event_text, numbered, shown_time
from satplan.render.pictures import canvas
from satplan.render.pictures.axis import GAP, ROW, TimeAxis
from satplan.render.pictures.canvas import width_of

PLOT, INSET = 76, 9
MAX_LEVELS = 200
MAX_POINTS = 400
"""More would run together, so then only the line is drawn."""
MAX_CITED = 3
CAPTION = "Levels"
ROOM = width_of("-1.23457e+12")
"""Before time 0, for the caption and the values."""
KEY = "a dot marks each change of a number, with every action at its earliest"
_STYLE = """<style>
.satplan .course{fill:none;stroke:#2a62a0;stroke-width:2}
.satplan .dot{fill:#2a62a0;stroke:transparent;stroke-width:6}
.satplan .point:hover .dot{fill:#111}
</style>"""


def levels_svg(schedule: Schedule, levels: Sequence[Level]) -> str:
    axis = TimeAxis(schedule, ROOM)
    return canvas.picture(schedule, KEY, *panels(schedule, levels, axis))


def panels(
    schedule: Schedule, levels: Sequence[Level], axis: TimeAxis
) -> tuple[float, float, list[str]]:
    """The width, the height and the parts of the levels, one below another."""
    if not levels:
        return 0.0, 0.0, []
    canvas.check_size(len(levels), MAX_LEVELS, "levels", "name fewer")
    parts = [_STYLE, *axis.labels(CAPTION, 0)]
    for place, level in enumerate(levels):
        parts += _panel(schedule, level, axis, ROW + place * (ROW + PLOT))
    widest = axis.x(Fraction(0)) + max(width_of(level.term) for level in levels)
    return max(axis.right, widest), ROW + len(levels) * (ROW + PLOT) + GAP, parts


def _panel(schedule: Schedule, level: Level, axis: TimeAxis, top: float) -> list[str]:
    points = [] if level.initial is None else [(Fraction(0), level.initial, list[int]())]
    points += schedule.course(level)
    # Timed literals may come after the plan's end.
    points = [point for point in points if point[0] <= schedule.makespan]
    if not points:
        return [canvas.label(axis.x(Fraction(0)), top + 16, f"{level.term} has no value", "name")]
    values = [value for _, value, _ in points]
    low, high, left = min(values), max(values), axis.x(Fraction(0))

    def y(value: Fraction) -> float:
        share = float((high - value) / (high - low)) if high > low else 0.5
        return top + ROW + INSET + share * (PLOT - 2 * INSET)

    spots = [(axis.x(time), y(value)) for time, value, _ in points]
    path = "M{:.1f} {:.1f}".format(*spots[0])
    path += "".join(f"H{x:.1f}V{height:.1f}" for x, height in spots[1:])
    tip = f"{level.term}: between {show_number(low)} and {show_number(high)}, "
    tip += f"and {show_number(values[-1])} at the end"
    band = canvas.rectangle(left, top + ROW, axis.end - left, PLOT, "band")
    line = f'<path class="course" d="{path}H{axis.x(schedule.makespan):.1f}"/>'
    parts = [
        canvas.label(left, top + 16, level.term, "name"),
        canvas.group("level", tip, [band, *axis.grid(top + 4, top + ROW + PLOT), line]),
    ]
    for value in dict.fromkeys([high, low]):
        text = f"{float(value):.6g}"
        parts.append(canvas.label(left - width_of(text) - GAP, y(value) + 4, text, "note"))
    for (x, height), point in zip(spots, points, strict=True) if len(points) <= MAX_POINTS else ():
        dot = f'<circle class="dot" cx="{x:.1f}" cy="{height:.1f}" r="3.5"/>'
        parts.append(canvas.group("point", _tip(schedule, level, *point), [dot]))
    return parts


def _tip(
    schedule: Schedule, level: Level, time: Fraction, value: Fraction, actions: list[int]
) -> str:
    term = level.term
    if not (actions or time) and value == level.initial:
        return f"{term} is {show_number(value)} at first"
    cited = ", ".join(
        event_text(schedule, at, time, numbered(schedule, at)) for at in actions[:MAX_CITED]
    )
    more = f" and {len(actions) - MAX_CITED:,} more" if actions[MAX_CITED:] else ""
    when = shown_time(schedule, time)
    return f"{term} is {show_number(value)} at {when}, after {cited or BY_CLOCK}{more}"
