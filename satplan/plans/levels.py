"""The level of each number along a plan."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.request import UsageError
from satplan.plans.replay import Trace

MAX_LEVEL = 10**99
"""A number that reaches this has no level: JSON and charts work in doubles."""
MAX_HINTED = 8

When: TypeAlias = Literal["start", "end"] | Fraction
"""The event of an action at which a number changes, or the time of a timed literal."""


class Level(NamedTuple):
    """The values of a function term that the plan changes."""

    term: str
    initial: Fraction | None
    changes: tuple[tuple[int | None, Fraction], ...]
    """Each action that changes it and the value that it leaves, in the order of the plan.

    None is a timed literal.
    """
    events: tuple[When, ...] = ()
    """In a temporal net, when each change comes. In any other, all come as their actions end."""


def levels_of(
    model: Model, trace: Trace, placed: Callable[[int], tuple[int | None, When]] | None = None
) -> tuple[Level, ...]:
    """For a trace of events, `placed` gives the action and the `When` of each."""
    values: dict[Atom, list[tuple[int, Fraction]]] = {}
    for place, changes in enumerate(trace.changes if model.updated else ()):
        for term, change in changes:
            if not isinstance(change, bool):
                values.setdefault(term, []).append((place, change.new))
    return tuple(
        Level(
            model.show(term),
            model.functions.get(term),
            tuple((placed(at)[0] if placed else at, value) for at, value in left),
            tuple(placed(at)[1] for at, _ in left) if placed else (),
        )
        for term, left in sorted(values.items())
        if abs(model.functions.get(term, Fraction(0))) < MAX_LEVEL
        and all(abs(value) < MAX_LEVEL for _, value in left)
    )


def named_levels(levels: Sequence[Level], names: Sequence[str]) -> list[Level]:
    """Each name is a term, in either syntax, or the start of several, such as their function."""
    chosen: dict[str, Level] = {}
    for name in [names] if isinstance(names, str) else names:
        wanted = _words(name)
        found = {each.term: each for each in levels if _words(each.term)[: len(wanted)] == wanted}
        if not (wanted and found):
            known = ", ".join(level.term for level in levels[:MAX_HINTED]) or "none"
            more = f" and {len(levels) - MAX_HINTED:,} more" if levels[MAX_HINTED:] else ""
            raise UsageError(f"the plan changes no number {name!r}; it changes {known}{more}")
        chosen |= found
    return list(chosen.values())


def _words(term: str) -> list[str]:
    return re.findall(r"[^\s(),]+", term.casefold())
