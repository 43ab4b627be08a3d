"""The time axis that the Gantt chart and the levels of numbers share."""

from fractions import Fraction
from itertools import count

from satplan.model.numeric import show_number
from satplan.plans.schedule import Schedule
from satplan.render.pictures import canvas
from satplan.render.pictures.canvas import width_of

ROW, GAP = 22, 7
NARROWEST = 800


class TimeAxis:
    """From 0 to the makespan. It starts `left` of the margin, and a little more."""

    def __init__(self, schedule: Schedule, left: float, length: float = NARROWEST) -> None:
        span = schedule.makespan or Fraction(1)
        self._scale = length / float(span)
        self._left = left + 2 * GAP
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

    def grid(self, top: float, bottom: float) -> list[str]:
        """The lines below labels that stand at `top`."""
        return [
            f'<path class="grid" d="M{self.x(tick):.1f} {top + ROW - 4}V{bottom}"/>'
            for tick in self.ticks
        ]
