"""The windows and the period of a `calendar` entry, as a `Calendar`."""

from fractions import Fraction
from itertools import pairwise

from satplan.model.calendars import Calendar, Window
from satplan.readers.numbers import number
from satplan.readers.tables.terms import CHAIN, Term

FOR_EVER = "inf"
_LIKE = f"write it like `6-14` or `6.5-14`, or `6-{FOR_EVER}` if it never closes"


class BadCalendar(Exception):
    """A mistake in a `calendar` entry. Its arguments are a message and a hint."""


def is_window(term: Term) -> bool:
    opens, hyphen, _ = _text(term).partition("-")
    return bool(hyphen) and number(opens) is not None


def calendar_of(listed: Term, repeat: Term | None = None) -> Calendar:
    """The calendar that an entry states. Raises `BadCalendar`."""
    if not listed.is_list:
        hint = (
            f"write `[{_text(listed)}]`" if is_window(listed) else "write it like `[6-14, 30-38]`"
        )
        raise BadCalendar(f"expected a list of windows, but found `{_text(listed)}`", hint)
    period = number(repeat.text) if repeat else None
    if repeat and (period is None or period <= 0):
        hint = "write how often the windows repeat, such as `24`"
        raise BadCalendar(f"the period `{_text(repeat)}` is not a number above 0", hint)
    named = [(_window(_text(term), period), _text(term)) for term in listed.args]
    named.sort(key=lambda pair: pair[0].opens)
    again = [(Window(w.opens + period, None), text) for w, text in named[:1] if period]
    for (one, first), (other, second) in pairwise(named + again):
        if one.closes is None or one.closes > other.opens:
            when = " of the next period" * (other in dict(again))
            message = f"the window `{first}` overlaps `{second}`{when}"
            raise BadCalendar(message, "join them into one, or shorten the first")
    return Calendar(tuple(window for window, _ in named), period)


def _window(text: str, period: Fraction | None) -> Window:
    first, _, second = text.partition("-")
    opens, closes = number(first), number(second)
    if opens is None or (second != FOR_EVER if closes is None else closes < 0):
        raise BadCalendar(f"`{text}` is not a window from one time to another", _LIKE)
    if closes == opens:
        raise BadCalendar(f"the window `{text}` closes as it opens", "give it a later end")
    if period is None:
        if closes is not None and closes < opens:
            hint = "for a night shift, give the period too, as in `[22-6], 24`"
            raise BadCalendar(f"the window `{text}` closes before it opens", hint)
        return Window(opens, closes)
    if opens >= period:
        hint = "list the windows of the first period only, or give a longer one"
        raise BadCalendar(f"the window `{text}` opens after the first period", hint)
    if closes is None or closes > opens + period:
        hint = "shorten it, or leave the period out"
        raise BadCalendar(f"the window `{text}` is longer than the period", hint)
    return Window(opens, closes if closes > opens else closes + period)


def _text(term: Term) -> str:
    """`6-14` is one name, and `6.5-14` a subtraction."""
    return "".join(map(str, term.args)) if term.name == CHAIN else str(term)
