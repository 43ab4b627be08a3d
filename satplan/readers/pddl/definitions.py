"""Finds the domain and the problem in the files, and sorts their sections by keyword."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from satplan.readers.pddl.syntax import Document, Place, head, sketch

DEFINITION = re.compile(r"^[ \t\ufeff]*+\([ \t]*+define\b", re.IGNORECASE | re.MULTILINE)
"""The line on which a domain or a problem begins."""

_SECTIONS = {
    "domain": (
        *(":requirements", ":types", ":constants", ":predicates", ":functions"),
        *(":action", ":durative-action", ":derived", ":axiom"),
    ),
    "problem": (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length"),
}
_UNSUPPORTED_SECTIONS = {
    ":constraints": ("trajectory constraints", "state them as preconditions"),
    ":process": ("processes", "state the change as an `:action`"),
    ":event": ("events", "state the change as an `:action`"),
    ":timeless": ("timeless facts", "move them to `:init`"),
    ":extends": ("domains that extend others", "join them into one domain"),
    ":task": ("hierarchical tasks", "state a `:goal`"),
    ":method": ("hierarchical methods", "state a `:goal`"),
    ":htn": ("hierarchical task networks", "state a `:goal`"),
}
_ORDER_HINT = "give the domain file first, then the problem file"


class Definition(NamedTuple):
    kind: str
    name: str
    place: Place
    sections: dict[str, list[Place]]

    def all(self, keyword: str) -> list[Place]:
        return self.sections.get(keyword, [])

    def in_order(self, *keywords: str) -> list[Place]:
        """The sections of several kinds, as they are written."""
        nodes = [node for node in self.place.group if head(node) in keywords]
        return [self.place.at(node) for node in nodes if isinstance(node, list)]

    def single(self, keyword: str) -> Place | None:
        sections = self.all(keyword)
        for repeated in sections[1:]:
            repeated.error(f"a second `{keyword}` section", "keep only one")
        return sections[0] if sections else None


def find_definitions(documents: Sequence[Document]) -> dict[str, Definition]:
    """The definitions by kind: `domain` and `problem`."""
    found: dict[str, Definition] = {}
    for document in documents:
        definitions = _definitions(document)
        kinds = [definition.kind for definition in definitions]
        if document is documents[0] and kinds == ["problem"]:
            message = "this file defines a problem, where a domain was expected"
            definitions[0].place.error(message, _ORDER_HINT)
        for definition in definitions:
            if found.setdefault(definition.kind, definition) is not definition:
                message = f"a second {definition.kind} is defined here"
                definition.place.error(message, "give one domain and one problem")
    return found


def _definitions(document: Document) -> list[Definition]:
    if document.root is None:
        return []
    hint = "a PDDL file holds `(define (domain NAME) ...)` or `(define (problem NAME) ...)`"
    if not document.root:
        document.page.add("error", 0, "the file defines nothing", hint)
    found = []
    in_stray_text = False
    for index, node in enumerate(document.root):
        if isinstance(node, list) and head(node) == "define":
            found.append(_definition(Place(document, node)))
            in_stray_text = False
        # Files of the first competitions open with this line of Lisp.
        elif head(node) != "in-package" and not in_stray_text:
            Place(document, document.root, index).expected("`(define ...)`", hint)
            in_stray_text = True
    return [definition for definition in found if definition]


def _definition(place: Place) -> Definition | None:
    match place.group:
        case [_, [("domain" | "problem") as kind, str(name)], *_]:
            return Definition(str(kind), name, place, _sections(place, str(kind)))
    place.item(1).expected("`(domain NAME)` or `(problem NAME)`", "a name holds no spaces")
    return None


def _sections(place: Place, kind: str) -> dict[str, list[Place]]:
    sections: dict[str, list[Place]] = {}
    known = _SECTIONS[kind]
    for index, node in enumerate(place.group[2:], 2):
        keyword = head(node)
        if isinstance(node, list) and keyword in known:
            sections.setdefault(keyword, []).append(place.at(node))
        elif keyword in _UNSUPPORTED_SECTIONS:
            place.item(index).unsupported(*_UNSUPPORTED_SECTIONS[keyword])
        else:
            word = keyword or sketch(node)
            listing = f"a {kind} has the sections {', '.join(known)}, each in brackets"
            place.item(index).unknown(f"`{word}` is no section of a {kind}", word, known, listing)
    return sections


_FLAGS = frozenset(
    {
        *(":strips", ":typing", ":equality", ":adl", ":conditional-effects"),
        *(":negative-preconditions", ":disjunctive-preconditions", ":existential-preconditions"),
        *(":universal-preconditions", ":quantified-preconditions", ":derived-predicates"),
        *(":fluents", ":numeric-fluents", ":object-fluents", ":action-costs", ":goal-utilities"),
        *(":durative-actions", ":duration-inequalities", ":continuous-effects", ":time"),
        *(":timed-initial-literals", ":timed-initial-fluents", ":preferences", ":constraints"),
        # PDDL 1.2
        *(":domain-axioms", ":subgoal-through-axioms", ":safety-constraints", ":ucpop"),
        *(":expression-evaluation", ":open-world", ":true-negation"),
        *(":action-expansions", ":foreach-expansions", ":dag-expansions"),
        # PPDDL, HDDL and other extensions, whose features are refused where they are used.
        *(":probabilistic-effects", ":rewards", ":mdp", ":non-deterministic", ":contingent"),
        *(":hierarchy", ":method-preconditions", ":multi-agent", ":unfactored-privacy"),
    }
)


def check_requirements(definition: Definition) -> None:
    for section in definition.all(":requirements"):
        speller = section.document.page.report.speller
        for index, flag in enumerate(map(sketch, section.group[1:]), 1):
            if flag not in _FLAGS:
                hint = speller.hint(flag, _FLAGS, "remove it; a feature counts where it is used")
                section.item(index).add("warning", f"`{flag}` is no requirement of PDDL", hint)
