"""Text to nested lists of lower-case words.

No positions are kept. A place is a list and an index into it, and only the first diagnostic of a
file makes a second pass that finds the offsets.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias, cast

from satplan.model.source import Severity
from satplan.readers.report import Page

Node: TypeAlias = "str | Group"
Group: TypeAlias = list[Node]

_COMMA = re.compile(r",(?:(?<![0-9],)|(?![0-9]))")
"""One that separates names. Between digits it may be a decimal comma, and stays in its word."""

_COMMENT = re.compile(r";[^\r\n]*")
_TOKEN = re.compile(r";[^\r\n]*|([()]|\?[^\s();?]*|[^\s();?]+)")
_KEYWORDS = (
    *("define", "either", "and", "or", "not", "imply", "exists", "forall", "when"),
    *("increase", "decrease", "assign", "at start", "at end", "over all"),
)
_FIELDS = frozenset({":parameters", ":precondition", ":effect", ":duration", ":condition"})
_FIELD_DEPTH = 2


class Document:
    """One parsed file. `root` is None if its brackets do not balance."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._text = _COMMA.sub(" ", page.text)
        words = _words(self._text)
        self.root = _nest(words)
        if self.root is None:
            self._explain_imbalance(words)
        if "\ufffd" in page.text:
            for word, offset in zip(words, self._token_offsets(), strict=True):
                if "\ufffd" in word:
                    page.undecodable(offset, word)

    @cached_property
    def offsets(self) -> dict[int, list[int]]:
        """For each group by identity: the offset of its bracket, then those of its items."""
        found = {id(self.root): [0]}
        pending = [(iter(self.root or []), found[id(self.root)])]
        for offset in self._token_offsets():
            items, offsets = pending[-1]
            item = next(items, None)
            if item is None:
                pending.pop()
                continue
            offsets.append(offset)
            if isinstance(item, list):
                pending.append((iter(item), found.setdefault(id(item), [offset])))
        return found

    def _token_offsets(self) -> Iterator[int]:
        return (token.start() for token in _TOKEN.finditer(self._text) if token.lastindex)

    def _explain_imbalance(self, words: list[str]) -> None:
        index, keyword = _unmatched_bracket(words)
        offset = list(self._token_offsets())[index]
        if words[index] == "(":
            where = f"before `{keyword}`" if keyword else "where it should end"
            self.page.add("error", offset, "this `(` is never closed", f"add a `)` {where}")
        else:
            hint = "remove it or one before it, or add the missing `(`"
            self.page.add("error", offset, "this `)` closes too much", hint)


class Place(NamedTuple):
    """An item of a group, or the whole group."""

    document: Document
    group: Group
    position: int | None = None

    @property
    def node(self) -> Node:
        return self.group if self.position is None else self.group[self.position]

    def conjoined(self) -> Iterator["Place"]:
        """The operands of nested `and`s, in written order. `()` has none."""
        pending = [self]
        while pending:
            place = pending.pop()
            node = place.node
            if isinstance(node, list) and (not node or head(node) == "and"):
                pending += [place.at(node, inner) for inner in range(len(node) - 1, 0, -1)]
            else:
                yield place

    def add(self, severity: Severity, message: str, hint: str, leads: bool = False) -> None:
        """A place past the last item is reported where its group starts."""
        offsets, at = self.document.offsets[id(self.group)], self.position
        offset = offsets[at + 1] if at is not None and at < len(self.group) else offsets[0]
        self.document.page.add(severity, offset, message, hint, leads)

    def error(self, message: str, hint: str) -> None:
        self.add("error", message, hint)

    def unsupported(self, feature: str, hint: str, leads: bool = False) -> None:
        self.add("unsupported", f"{feature} are not supported", hint, leads)

    def unknown(self, message: str, word: str, known: Collection[str], otherwise: str) -> None:
        self.error(message, self.document.page.report.speller.hint(word, known, otherwise))

    def expected(self, what: str, hint: str) -> None:
        found = "nothing"
        if self.position is None or self.position < len(self.group):
            found = f"`{sketch(self.node)}`"
            hint = self.keyword_hint() or hint
        self.error(f"expected {what}, but found {found}", hint)

    def keyword_hint(self) -> str | None:
        """Names the keyword that was meant, if this group holds others but opens with none."""
        node = self.node
        if isinstance(node, str) or all(isinstance(item, str) for item in node):
            return None
        opening = " ".join(map(sketch, takewhile(lambda item: isinstance(item, str), node[:2])))
        if opening in _KEYWORDS or head(node) in _KEYWORDS or opening.startswith(":"):
            return None
        return self.document.page.report.speller.hint(opening, _KEYWORDS, "") or None

    def item(self, position: int) -> "Place":
        return Place(self.document, self.group, position)

    def at(self, group: Group, position: int | None = None) -> "Place":
        return Place(self.document, group, position)


def head(node: Node) -> str:
    """The word that opens a group, or the empty string."""
    return node[0] if isinstance(node, list) and node and isinstance(node[0], str) else ""


def mentions(node: Node, word: str) -> bool:
    nodes = [node]
    for each in nodes:
        if isinstance(each, list):
            nodes += each
    return word in nodes


def sketch(node: Node) -> str:
    """Enough of a node to recognise it in a message."""
    if isinstance(node, str):
        return node[:60]
    words = [item[:60] if isinstance(item, str) else "(...)" for item in node[:5]]
    return f"({' '.join(words)}{' ...' if len(node) > len(words) else ''})"


def _words(text: str) -> list[str]:
    bare = _COMMENT.sub("", text).lower()
    words = bare.replace("(", " ( ").replace(")", " ) ").replace("?", " ?").split()
    return words if bare.isascii() else [unicodedata.normalize("NFC", word) for word in words]


def _nest(words: list[str]) -> Group | None:
    current: Group = []
    outer: list[Group] = []
    for word in words:
        if word == "(":
            outer.append(current)
            current = []
        elif word != ")":
            current.append(word)
        elif outer:
            outer[-1].append(current)
            current = outer.pop()
        else:
            return None
    return None if outer else current


def _unmatched_bracket(words: list[str]) -> tuple[int, str | None]:
    """The likeliest culprit, and the keyword that gave it away by standing at a wrong depth."""
    opened: list[int] = []
    last_closing: dict[int, int] = {}
    for index, word in enumerate(words):
        following = words[index + 1] if word == "(" and index + 1 < len(words) else ""
        depth = _FIELD_DEPTH if word in _FIELDS else 1 if following.startswith(":") else None
        if depth is not None and len(opened) > depth:
            return opened[-1], following or word
        if depth is not None and len(opened) < depth and len(opened) in last_closing:
            return last_closing[len(opened)], following or word
        if word == "(":
            opened.append(index)
        elif word == ")":
            if not opened:
                return index, None
            opened.pop()
            last_closing[len(opened)] = index
    return opened[-1], None


Time: TypeAlias = Literal["at start", "over all", "at end"]


def time_of(node: Node) -> Time | None:
    """`at` is often a predicate too, and `start` an object, but no fact holds brackets."""
    match node:
        case ["at", "start" | "end", list()] | ["over", "all", list()]:
            return cast(Time, f"{node[0]} {node[1]}")
    return None
