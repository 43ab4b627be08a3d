"""Exact numbers from their decimal spelling."""

import re
from fractions import Fraction

# The digits are bounded so that a short text cannot ask for an enormous integer.
_NUMBER = re.compile(
    r"[-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,2})?"
)


def number(text: str) -> Fraction | None:
    if not _NUMBER.fullmatch(text):
        return None
    return Fraction(int(text)) if text.isdigit() else Fraction(text)
