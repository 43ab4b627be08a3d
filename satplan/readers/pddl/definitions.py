"""Finds the domain and the problem in the files, and sorts their sections by keyword."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satplan.readers.pddl.syntax import Document, Place, head, sketch

DEFINITION = re.compile(r"^[ \t\ufeff]*+\([ \t]*+define\b", re.IGNORECASE | re.MULTILINE)
"""The line on which a domain or a problem begins."""

_SECTIONS = {
    "domain": (
        *(":requirements", ":types", ":constants", ":predicates", ":functions"),
        *(":action", ":durative-action", ":derived", ":axiom", ":constraints"),
    ),
    "problem": (
        *(":domain", ":requirements", ":objects", ":init", ":goal", ":constraints"),
        *(":metric", ":length"),
    ),
}
_UNSUPPORTED_SECTIONS = {
    ":process": ("processes", "state the change as an `:action`"),
    ":event": ("events", "state the change as an `:action`"),
    ":timeless": ("timeless facts", "move them to `:init`"),
    ":extends": ("domains that extend others", "join them into one domain"),
    ":task": ("hierarchical tasks", "state a `:goal`"),
    ":method": ("hierarchical methods", "state a `:goal`"),
    ":htn": ("hierarchical task networks", "state a `:goal`"),
}


class Definition(NamedTuple):
    kind: str
    name: str
    place: Place

    def all(self, *keywords: str) -> list[Place]:
        """The sections of these kinds, as they are written."""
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
        definitions = list(_definitions(document))
        if document is documents[0] and [each.kind for each in definitions] == ["problem"]:
            message = "this file defines a problem, where a domain was expected"
            definitions[0].place.error(message, "give the domain file first, then the problem file")
        for definition in definitions:
            if found.setdefault(definition.kind, definition) is not definition:
                message = f"a second {definition.kind} is defined here"
                definition.place.error(message, "give one domain and one problem")
    return found


def _definitions(document: Document) -> Iterator[Definition]:
    hint = "a PDDL file holds `(define (domain NAME) ...)` or `(define (problem NAME) ...)`"
    if document.root == []:
        document.page.add("error", 0, "the file defines nothing", hint)
    in_stray_text = False
    for index, node in enumerate(root := document.root or []):
        place = Place(document, root, index)
        match node:
            case ["define", [("domain" | "problem") as kind, str(name)], *_]:
                _check_sections(place.at(node), str(kind))
                yield Definition(str(kind), name, place.at(node))
            case ["define", *_]:
                form = "`(domain NAME)` or `(problem NAME)`"
                place.at(node, 1).expected(form, "a name holds no spaces")
            case ["in-package", *_]:
                # Files of the first competitions open with this line of Lisp.
                continue
            case _ if not in_stray_text:
                place.expected("`(define ...)`", hint)
        in_stray_text = head(node) != "define"


def _check_sections(place: Place, kind: str) -> None:
    known = _SECTIONS[kind]
    for index, node in enumerate(place.group[2:], 2):
        keyword = head(node)
        if keyword in _UNSUPPORTED_SECTIONS:
            place.item(index).unsupported(*_UNSUPPORTED_SECTIONS[keyword])
        elif keyword not in known:
            word = keyword or sketch(node)
            listing = f"a {kind} has the sections {', '.join(known)}, each in brackets"
            place.item(index).unknown(f"`{word}` is no section of a {kind}", word, known, listing)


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
