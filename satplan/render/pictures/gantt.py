"""The Gantt chart: a lane for each resource, and then a row for each action with its slack."""

from fractions import Fraction
from itertools import count

from satplan.plans.schedule import Schedule
from satplan.render.pictures import canvas
from satplan.render.pictures.canvas import width_of
from satplan.render.text import number

ROW, BAR, INSET, GAP = 22, 16, 3, 7
NARROWEST, WIDEST = 800, 2400
"""Between these, the time axis is just long enough for the shortest bar to hold its number."""
ROWS_PER_AXIS = 36
KEY = "red: critical | a line after a bar is its slack"


def gantt_svg(schedule: Schedule) -> str:
    canvas.check_size(len(schedule.actions))
    chart = _GanttChart(schedule)
    if schedule.lanes:
        chart.axis("Resources")
    for resource, units in schedule.lanes.items():
        chart.lane(resource, units)
    for row, action in enumerate(schedule.by_start):
        if row % ROWS_PER_AXIS == 0:
            chart.axis("Actions")
        chart.row(action)
    return canvas.picture(schedule, KEY, chart.right, chart.bottom, chart.parts())


class _GanttChart:
    """A chart that grows downwards as rows are added."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        span = schedule.makespan or Fraction(1)
        shortest = min((each.duration for each in schedule.actions if each.duration), default=span)
        wanted = (width_of(str(len(schedule.actions))) + 2 * INSET + 3) * float(span / shortest)
        length = min(max(wanted if schedule.capacities else 0, NARROWEST), WIDEST)
        self._scale = length / float(span)
        self._left = self._margin()
        step = self._tick_step(width_of(number(span)) + 40)
        self._ticks = [step * tick for tick in range(span // step + 1)]
        self._end = self._left + length
        self.right, self.bottom = self._end + width_of(number(span)), 0.0
        self._axes: list[float] = []
        self._behind: list[str] = []
        self._front: list[str] = []

    def parts(self) -> list[str]:
        grid = [
            f'<path class="grid" d="M{self._x(tick):.1f} {top + ROW - 4}V{bottom}"/>'
            for top, bottom in zip(self._axes, [*self._axes[1:], self.bottom], strict=False)
            for tick in self._ticks
        ]
        return [*self._behind, *grid, *self._front]

    def axis(self, caption: str) -> None:
        self._axes.append(self.bottom)
        self._front.append(canvas.label(0, self.bottom + 14, caption, "title"))
        for tick in self._ticks:
            x = self._x(tick) - width_of(number(tick)) / 2
            self._front.append(canvas.label(x, self.bottom + 14, number(tick), "note"))
        self.bottom += ROW

    def lane(self, resource: str, units: list[list[int]]) -> None:
        height = ROW * max(len(units), 1)
        self._behind.append(canvas.rectangle(0, self.bottom, self._end + 4, height, "band"))
        self._front.append(canvas.label(4, self.bottom + 15, self._caption(resource), "lane"))
        for place, unit in enumerate(units):
            for action in unit:
                self._held(action, self.bottom + ROW * place)
        self.bottom += height + 4

    def row(self, action: int) -> None:
        times, name = self._schedule.times[action], canvas.numbered(self._schedule, action)
        start, finish = self._x(times.earliest), self._x(times.finish)
        deadline, middle = self._x(times.finish + times.slack), self.bottom + ROW / 2
        parts = [self._bar(action, self.bottom)]
        if times.slack:
            whisker = f"M{finish:.1f} {middle}H{deadline:.1f}m0 -4v8"
            parts.append(f'<path class="line" d="{whisker}"/>')
        parts.append(canvas.label(start - width_of(name) - GAP, self.bottom + 15, name, "name"))
        self._front.append(canvas.action_group(self._schedule, action, parts))
        self.bottom += ROW

    def _margin(self) -> float:
        """Room before time 0 for every caption, and for every name before its bar."""
        schedule = self._schedule
        captions = ["Resources", *map(self._caption, schedule.capacities)]
        overhangs = [
            width_of(canvas.numbered(schedule, action)) - float(times.earliest) * self._scale
            for action, times in enumerate(schedule.times)
        ]
        return max([*map(width_of, captions), *overhangs]) + 2 * GAP

    def _held(self, action: int, top: float) -> None:
        """The bar shows the name if that fits, or else the number if that does."""
        times = self._schedule.times[action]
        start, finish = self._x(times.earliest), self._x(times.finish)
        parts = [self._bar(action, top)]
        for text in canvas.numbered(self._schedule, action), str(action + 1):
            if width_of(text) + 2 * INSET + 2 <= finish - start:
                parts.append(canvas.label(start + INSET + 1, top + 15, text, "name"))
                break
        self._front.append(canvas.action_group(self._schedule, action, parts))

    def _bar(self, action: int, top: float) -> str:
        times = self._schedule.times[action]
        start, finish = self._x(times.earliest), self._x(times.finish)
        return canvas.rectangle(start, top + INSET, max(finish - start, 0.4), BAR)

    def _caption(self, resource: str) -> str:
        capacity = self._schedule.capacities[resource]
        return resource if capacity == 1 else f"{resource} ×{capacity}"

    def _tick_step(self, room: float) -> Fraction:
        """The least of 1, 2, 5, 10 and so on that leaves room for the labels."""
        first = -12 if self._schedule.timed else 0
        steps = (digit * Fraction(10) ** power for power in count(first) for digit in (1, 2, 5))
        return next(step for step in steps if step * self._scale >= room)

    def _x(self, time: Fraction) -> float:
        return self._left + float(time) * self._scale
