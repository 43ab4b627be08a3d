"""The Gantt chart: a lane for each resource, and then a row for each action with its slack."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from satplan.plans.levels import Level
from satplan.plans.schedule import Schedule
from satplan.render.nets import numbered, shown_time
from satplan.render.pictures import canvas
from satplan.render.pictures.axis import GAP, NARROWEST, ROW, TimeAxis
from satplan.render.pictures.canvas import width_of
from satplan.render.pictures.levels import ROOM, panels

BAR, INSET = 16, 3
WIDEST = 2400
"""Up to this, the time axis is just long enough for the shortest bar to hold its number."""
ROWS_PER_AXIS = 36
KEY = "red: critical | a line after a bar is its slack"


def gantt_svg(schedule: Schedule, levels: Sequence[Level] = ()) -> str:
    canvas.check_size(len(schedule.actions))
    # The rows of a number in a temporal net are not its units.
    captions = {
        name: name if units == 1 or schedule.temporal else f"{name} ×{units}"
        for name, units in schedule.capacities.items()
    }
    room = max(ROOM if levels else 0, *map(width_of, ["Resources", *captions.values()]))
    axis = _time_axis(schedule, room)
    width, y, front = panels(schedule, levels, axis)
    axes, bands = [], []
    if schedule.lanes:
        axes.append(y)
        front += axis.labels("Resources", y)
        y += ROW
    for resource, units in schedule.lanes.items():
        height = ROW * max(len(units), 1)
        bands.append(canvas.rectangle(0, y, axis.end + 4, height, "band"))
        bands += _shades(schedule, resource, axis, y, height)
        front.append(canvas.label(4, y + 15, captions[resource], "lane"))
        for place, unit in enumerate(units):
            front += [_in_lane(schedule, action, axis, y + ROW * place) for action in unit]
        y += height + 4
    for row, action in enumerate(schedule.by_start):
        if row % ROWS_PER_AXIS == 0:
            axes.append(y)
            front += axis.labels("Actions", y)
            y += ROW
        front.append(_in_row(schedule, action, axis, y))
        y += ROW
    grid = [line for top, bottom in pairwise([*axes, y]) for line in axis.grid(top, bottom)]
    key = KEY + " | grey in a lane: closed" * bool(schedule.closed)
    return canvas.picture(schedule, key, max(width, axis.right), y, [*bands, *grid, *front])


def _time_axis(schedule: Schedule, room: float) -> TimeAxis:
    """With this room before time 0, and enough for every name before its bar."""
    span = schedule.makespan or Fraction(1)
    shortest = min((each.duration for each in schedule.actions if each.duration), default=span)
    wanted = (width_of(str(len(schedule.actions))) + 2 * INSET + 3) * float(span / shortest)
    length = min(max(wanted if schedule.capacities else 0, NARROWEST), WIDEST)
    scale = length / float(span)
    overhangs = [
        width_of(numbered(schedule, action)) - float(times.earliest) * scale
        for action, times in enumerate(schedule.times)
    ]
    return TimeAxis(schedule, max([room, *overhangs]), length)


def _shades(
    schedule: Schedule, resource: str, axis: TimeAxis, top: float, height: float
) -> Iterator[str]:
    for start, end in schedule.closed.get(resource, ()):
        if start < schedule.makespan:
            if end is None or end > schedule.makespan:
                right, until = axis.end, "the end"
            else:
                right, until = axis.x(end), shown_time(schedule, end)
            left = axis.x(start)
            tip = f"{resource} is closed from {shown_time(schedule, start)} to {until}"
            shade = canvas.rectangle(left, top, right - left, height, "shade")
            yield canvas.group("closed", tip, [shade])


def _in_row(schedule: Schedule, action: int, axis: TimeAxis, top: float) -> str:
    times, name = schedule.times[action], numbered(schedule, action)
    start, finish = axis.x(times.earliest), axis.x(times.finish)
    parts = [_bar(start, finish, top)]
    if times.slack:
        whisker = f"M{finish:.1f} {top + ROW / 2}H{axis.x(times.finish + times.slack):.1f}m0 -4v8"
        parts.append(f'<path class="line" d="{whisker}"/>')
    parts.append(canvas.label(start - width_of(name) - GAP, top + 15, name, "name"))
    return canvas.action_group(schedule, action, parts)


def _in_lane(schedule: Schedule, action: int, axis: TimeAxis, top: float) -> str:
    """The bar shows the name if that fits, or else the number if that does."""
    start, finish = map(axis.x, schedule.times[action][:2])
    texts = numbered(schedule, action), str(action + 1)
    fitting = [text for text in texts if width_of(text) + 2 * INSET + 2 <= finish - start]
    labels = [canvas.label(start + INSET + 1, top + 15, text, "name") for text in fitting[:1]]
    return canvas.action_group(schedule, action, [_bar(start, finish, top), *labels])


def _bar(start: float, finish: float, top: float) -> str:
    return canvas.rectangle(start, top + INSET, max(finish - start, 0.4), BAR)
