"""The optimality gap: how far the best plan may be from the optimum."""

from fractions import Fraction
from math import ceil
from typing import NamedTuple

from satplan.model.request import Measure


class Gap(NamedTuple):
    """The best plan's value and the proven bound. The optimum lies between them."""

    measure: Measure
    best: Fraction
    bound: Fraction
    """From below; or for a metric to maximise, from above."""

    @property
    def percent(self) -> Fraction:
        """Their distance over the greater magnitude; 100 if their signs differ (primal-dual gap).

        It is rounded up to hundredths, so it is 0 only for a proven optimum.
        """
        if self.best == self.bound:
            return Fraction(0)
        share = Fraction(abs(self.best - self.bound), max(abs(self.best), abs(self.bound)))
        return Fraction(ceil(10_000 * min(share, Fraction(1))), 100)
