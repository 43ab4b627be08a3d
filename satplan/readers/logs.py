"""Where the last plan stands in a planner's log, or in Markdown.

A plan runs from its first action to its last, and takes in any neighbouring line that could be a
mistyped action. Reading those lines then reports each mistake, so that none is passed over.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from unicodedata import normalize

from satplan.readers.markdown import blocks
from satplan.readers.pddl.definitions import DEFINITION
from satplan.readers.report import Speller

BANNER = re.compile(r"; ?(?:plan|solution) found", re.IGNORECASE)
"""POPF and OPTIC announce each plan in a comment."""
EMPTY_PLAN = re.compile(
    r"empty plan solves|no action in solution|plan.length: ?0\b|solved: 0 actions|\b0 actions in",
    re.IGNORECASE,
)

_HEADING = re.compile(r"(?<![\w(-])(?:plans?|solutions?|solved|in order|in parallel)(?![\w(-])")
_STATISTIC = re.compile(r"[a-z][^:=]*+[:=]|[a-z ]++[0-9]++\.[0-9]++$|\[t=")
_COMMENT = re.compile(r"[;%#].*")
_STAMPED = re.compile(r"(?:step\s++)?[0-9][-+0-9.,e]*?(?:\s*+:|[.)]\s)\s*+(?![0-9])")
_BRACKETED = re.compile(r"(?:\([^()]*+\)[\s|,]*+)++(?:\[.*)?")
_PRICED = re.compile(r"[\w\s-]++\([0-9.]++\)")
_BARE = re.compile(r"[\w\s,|'\"\[\]-]*+(?:(?<=\w)\(.*)?\.?")
_WORD = re.compile(r"\w[^\s()\[\],|.:*`]*")


class PlanFinder:
    """Tells a task's actions from other text. Names are in lower case."""

    def __init__(self, arities: Mapping[str, Collection[int]], objects: Collection[str]) -> None:
        self._arities, self._objects = arities, objects
        self._speller = Speller()

    def last_plan(self, text: str) -> range | None:
        """The indices of its lines. Empty for a log without one, and None for what is no log."""
        parts = list(blocks(normalize("NFC", text).lower()))
        for first, lines, language in reversed(parts):
            if language is None or any(map(DEFINITION.match, lines)):
                continue
            if span := self._span(lines):
                span = span if _has_log_lines(lines, span) else range(len(lines))
                return range(first + span.start, first + span.stop)
        lines = [line for part in parts for line in (*part.lines, "")]
        span = self._span(lines)
        return span if len(parts) > 1 or _has_log_lines(lines, span) else None

    def _span(self, lines: Sequence[str]) -> range:
        """Only a heading parts two plans. Any other line between two actions is a mistake."""
        first = last = None
        for index in reversed(range(len(lines))):
            code = _code(lines[index])
            if self._is_action(code):
                first, last = index, index if last is None else last
            elif last is not None and _is_heading(lines[index]) and not self._names_action(code):
                break
        if first is None or last is None:
            return range(0)
        first = self._edge(lines, first, range(first - 1, -1, -1))
        return range(first, self._edge(lines, last, range(last + 1, len(lines))) + 1)

    def _edge(self, lines: Sequence[str], edge: int, outward: Iterable[int]) -> int:
        for index in outward:
            code = _code(lines[index])
            if code and self._could_be_action(code, adjoins=abs(index - edge) == 1):
                edge = index
            elif code or BANNER.search(lines[index]):
                break
        return edge

    def _is_action(self, code: str) -> bool:
        """By its form, whatever it names; or else by its names."""
        if _STAMPED.match(code) or _BRACKETED.fullmatch(code) or _PRICED.fullmatch(code):
            return True
        words = _WORD.findall(code)
        if not words or words[0] not in self._arities or not _BARE.fullmatch(code):
            return False
        return "(" in code or all(word in self._objects or word in self._arities for word in words)

    def _could_be_action(self, code: str, adjoins: bool) -> bool:
        if code.startswith("(") or self._names_action(code):
            return True
        words = _WORD.findall(code)
        if not words or _is_heading(code) or not _BARE.fullmatch(code):
            return False
        if adjoins or words[0] in self._arities:
            return True
        nearest = self._speller.nearest(words[0], self._arities)
        return nearest is not None and len(words) - 1 in self._arities[nearest]

    def _names_action(self, code: str) -> bool:
        """Whether the line has an action before an object, or ends in nothing but objects."""
        if code.endswith(":"):
            return False
        words = _WORD.findall(code)
        if words[1:] and _BARE.fullmatch(code) and all(w in self._objects for w in words[1:]):
            return True
        return any(
            word in self._arities
            and (following in self._objects if following else 0 in self._arities[word])
            for word, following in zip(words, [*words[1:], ""], strict=False)
        )


def _code(line: str) -> str:
    return _COMMENT.sub("", line).strip()


def _is_heading(line: str) -> bool:
    return bool(BANNER.search(line) or _HEADING.search(_code(line)))


def _has_log_lines(lines: Sequence[str], plan: range) -> bool:
    """Without such a sign, a line that is no action is a mistake wherever it stands."""
    others = (*lines[: plan.start], *lines[plan.stop :])
    return any(_is_heading(line) or _STATISTIC.match(_code(line)) for line in others)
