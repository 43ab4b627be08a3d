"""The Gantt chart: a lane for each resource, and then a row for each action with its slack."""

from fractions import Fraction
from itertools import count, pairwise

from satplan.model.numeric import show_number
from satplan.plans.schedule import Schedule
from satplan.render.pictures import canvas
from satplan.render.pictures.canvas import width_of

ROW, BAR, INSET, GAP = 22, 16, 3, 7
NARROWEST, WIDEST = 800, 2400
"""Between these, the time axis is just long enough for the shortest bar to hold its number."""
ROWS_PER_AXIS = 36
KEY = "red: critical | a line after a bar is its slack"


def gantt_svg(schedule: Schedule) -> str:
    canvas.check_size(len(schedule.actions))
    captions = {name: name if n == 1 else f"{name} ×{n}" for name, n in schedule.capacities.items()}
    axis = _TimeAxis(schedule, ["Resources", *captions.values()])
    axes = [0.0] if schedule.lanes else []
    bands, front = [], axis.labels("Resources", 0) if axes else []
    y = float(ROW * len(axes))
    for resource, units in schedule.lanes.items():
        height = ROW * max(len(units), 1)
        bands.append(canvas.rectangle(0, y, axis.end + 4, height, "band"))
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
    grid = [
        f'<path class="grid" d="M{axis.x(tick):.1f} {top + ROW - 4}V{bottom}"/>'
        for top, bottom in pairwise([*axes, y])
        for tick in axis.ticks
    ]
    return canvas.picture(schedule, KEY, axis.right, y, [*bands, *grid, *front])


class _TimeAxis:
    def __init__(self, schedule: Schedule, captions: list[str]) -> None:
        span = schedule.makespan or Fraction(1)
        shortest = min((each.duration for each in schedule.actions if each.duration), default=span)
        wanted = (width_of(str(len(schedule.actions))) + 2 * INSET + 3) * float(span / shortest)
        length = min(max(wanted if schedule.capacities else 0, NARROWEST), WIDEST)
        self._scale = length / float(span)
        # Room before time 0 for every caption, and for every name before its bar.
        overhangs = [
            width_of(canvas.numbered(schedule, action)) - float(times.earliest) * self._scale
            for action, times in enumerate(schedule.times)
        ]
        self._left = max([*map(width_of, captions), *overhangs]) + 2 * GAP
        self.end = self._left + length
        self.right = self.end + width_of(show_number(span))
        # The least of 1, 2, 5, 10 and so on that leaves room for the labels.
        powers = count(-12 if schedule.timed else 0)
        steps = (digit * Fraction(10) ** power for power in powers for digit in (1, 2, 5))
        step = next(
            step for step in steps if step * self._scale >= width_of(show_number(span)) + 40
        )
        self.ticks = [step * tick for tick in range(span // step + 1)]

    def x(self, time: Fraction) -> float:
        return self._left + float(time) * self._scale

    def labels(self, caption: str, top: float) -> list[str]:
        return [canvas.label(0, top + 14, caption, "title")] + [
            canvas.label(
                self.x(tick) - width_of(show_number(tick)) / 2, top + 14, show_number(tick), "note"
            )
            for tick in self.ticks
        ]


def _in_row(schedule: Schedule, action: int, axis: _TimeAxis, top: float) -> str:
    times, name = schedule.times[action], canvas.numbered(schedule, action)
    start, finish = axis.x(times.earliest), axis.x(times.finish)
    parts = [_bar(start, finish, top)]
    if times.slack:
        whisker = f"M{finish:.1f} {top + ROW / 2}H{axis.x(times.finish + times.slack):.1f}m0 -4v8"
        parts.append(f'<path class="line" d="{whisker}"/>')
    parts.append(canvas.label(start - width_of(name) - GAP, top + 15, name, "name"))
    return canvas.action_group(schedule, action, parts)


def _in_lane(schedule: Schedule, action: int, axis: _TimeAxis, top: float) -> str:
    """The bar shows the name if that fits, or else the number if that does."""
    start, finish = map(axis.x, schedule.times[action][:2])
    texts = canvas.numbered(schedule, action), str(action + 1)
    fitting = [text for text in texts if width_of(text) + 2 * INSET + 2 <= finish - start]
    labels = [canvas.label(start + INSET + 1, top + 15, text, "name") for text in fitting[:1]]
    return canvas.action_group(schedule, action, [_bar(start, finish, top), *labels])


def _bar(start: float, finish: float, top: float) -> str:
    return canvas.rectangle(start, top + INSET, max(finish - start, 0.4), BAR)
