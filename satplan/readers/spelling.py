"""Guesses at the name that was meant."""

from collections.abc import Collection

MAX_COMPARISONS = 30_000
"""Guessing stops here, or thousands of faults among thousands of names would take minutes."""

_LONGEST_NAME = 200


class Speller:
    def __init__(self) -> None:
        self._comparisons = 0

    def nearest(self, word: str, names: Collection[str]) -> str | None:
        if self._comparisons > MAX_COMPARISONS or len(word) > _LONGEST_NAME:
            return None
        from difflib import get_close_matches

        self._comparisons += len(names)
        others, letters = [name for name in names if name != word], sorted(word)
        # difflib underrates swapped letters, the commonest slip.
        swapped = [name for name in others if len(name) == len(word) and sorted(name) == letters]
        matches = get_close_matches(word, swapped, 1, 0.5) or get_close_matches(word, others, 1)
        return next(iter(matches), None)

    def hint(self, word: str, names: Collection[str], otherwise: str) -> str:
        nearest = self.nearest(word, names)
        return f"did you mean `{nearest}`?" if nearest else otherwise
