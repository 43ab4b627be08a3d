"""Any planner's plan: ordered, parallel or timed, in PDDL's notation or as Prolog terms."""

import json
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from satplan.model.formulas import ANY_OBJECT, Atom
from satplan.model.lifted import Model
from satplan.model.source import InputError, Source
from satplan.readers.net import json_object
from satplan.readers.report import Page, Report, counted

MAX_FAULTS = 20
"""A file with more is the plan of another task, or no plan at all."""

_NUMBER = r"(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:e[-+]?[0-9]{1,2})?"
_QUOTED = r"""'(?:[^'\\\r\n]|''|\\.)*+'|"(?:[^"\\\r\n]|\\.)*+\""""
_WORD = r"""[^\s()\[\],|;%#:'"]*[^\s()\[\],|;%#:'".]"""
_PIECE = re.compile(
    rf"""[^\S\r\n]*+(?:
        (?P<end>(?:[;%\#][^\r\n]*)?(?:[\r\n]+|\Z))
      | \((?P<words>[^();]*)\)
      | (?:step[ \t]+)?(?P<stamp>{_NUMBER})(?:[ \t]*:|[.)](?=[ \t]))
      | (?P<comma>[0-9]+,[0-9]+[ \t]*:)
      | \[[ \t]*(?:d:)?(?P<duration>{_NUMBER})[ \t]*(?:;[^\]\r\n]*)?\]\)?
      | (?P<functor>(?:{_QUOTED}|{_WORD})\()
      | (?P<bare>{_QUOTED}|{_WORD}(?:[^\S\r\n]+{_WORD}(?![^\s,|;%\#.\[\]]))*)
      | (?P<separator>[,|.\]]|\[(?![ \t]*[-+0-9.]))
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_BRACKET = re.compile(rf"{_QUOTED}|[()\r\n]")
_FLAT_TERM = re.compile(r"([\w-]+)\(([\w\s,-]*)\)", re.ASCII)
_FORMS = "write `(name a b)`, `0: (name a b)` or `0.0: (name a b) [5.0]`; comments start with `;`"


class PlanLine(NamedTuple):
    """One action as a plan file gives it. In a table, `call` may stand for several actions."""

    call: Atom
    line: int
    start: Fraction | None = None
    duration: Fraction | None = None


def read_plan(source: Source, model: Model) -> tuple[PlanLine, ...]:
    """The actions in written order. Raises `InputError` for any that the task does not have."""
    if source.text.lstrip().startswith("{"):
        source = _listed_in_json(source)
    report = Report([source])
    lines = tuple(_Scanner(Page(source, report), model).lines())
    if report.failed:
        raise InputError(report.diagnostics())
    return lines


def _listed_in_json(source: Source) -> Source:
    """What `--json` prints serves as a plan, whose lines are then the entries of its list."""
    data = json_object(source)
    plan = data.get("timed_plan", data.get("plan"))
    if not isinstance(plan, list):
        report = Report([source])
        report.add("error", "this JSON has no `plan` list", "give a solved result", source.name)
        raise InputError(report.diagnostics())
    lines = [each if isinstance(each, str) else json.dumps(each, default=float) for each in plan]
    return Source(source.name, "\n".join(lines))


class _Scanner:
    def __init__(self, page: Page, model: Model) -> None:
        self._page, self._model = page, model
        self._text = page.text.replace("\r\n", " \n").replace("\r", "\n")
        self._faults = 0
        self._exact = cache(Fraction)
        self._arities: dict[str, set[int]] = {}
        objects = dict.fromkeys(model.types[ANY_OBJECT])
        for action in model.actions:
            self._arities.setdefault(action.call.name, set()).add(len(action.call.args))
            objects |= dict.fromkeys(term for term in action.call.args if term[0] != "?")
        self._names, self._objects = _spellings(list(self._arities)), _spellings(list(objects))

    def lines(self) -> list[PlanLine]:
        lines: list[PlanLine] = []
        number, counted_to = 1, 0
        start, awaits_duration = None, False
        for kind, text, offset in self._pieces():
            if kind == "end":
                start, awaits_duration = None, False
            elif kind == "stamp":
                start = self._exact(text)
            elif kind == "duration" and start is not None and awaits_duration:
                lines[-1], awaits_duration = lines[-1]._replace(duration=self._exact(text)), False
            elif kind == "duration":
                self._fault(offset, "a duration needs a start time and an action before it", _FORMS)
            elif kind == "comma":
                self._fault(offset, "this time has a decimal comma", "write a point, as in `1.5:`")
            elif kind == "stray":
                self._fault(offset, f"`{text}` is out of place, or never closed", _FORMS)
            elif kind != "separator":
                number += self._text.count("\n", counted_to, offset)
                counted_to, awaits_duration = offset, True
                if lines and (lines[0].start is None) != (start is None) and not self._faults:
                    hint = f"give a time to every action or to none; see line {lines[0].line}"
                    self._fault(offset, "only some of the actions have a time", hint)
                lines.append(PlanLine(self._call(kind, text, offset), number, start))
        return lines

    def _pieces(self) -> Iterator[tuple[str, str, int]]:
        """After a fault, the rest of its line is skipped."""
        at = 0
        while self._faults < MAX_FAULTS and at < len(self._text):
            piece = _PIECE.match(self._text, at)
            assert piece and piece.lastgroup
            kind, faults, at = piece.lastgroup, self._faults, piece.end()
            begin, end = piece.span(kind)
            if kind == "functor" and (closed := self._closing(end)):
                at = end = closed
            elif kind == "functor":
                kind, begin = "stray", end - 1
            yield kind, self._text[begin:end], begin
            if self._faults > faults:
                at = self._text.find("\n", at) % (len(self._text) + 1)

    def _closing(self, opened: int) -> int | None:
        depth = 1
        for bracket in _BRACKET.finditer(self._text, opened):
            depth += {"(": 1, ")": -1}.get(bracket[0], 0)
            if depth == 0 or bracket[0] == "\n":
                return None if depth else bracket.end()
        return None

    def _call(self, kind: str, text: str, offset: int) -> Atom:
        if kind == "functor" or text.startswith(("'", '"')):
            words = _term_words(text, self._model.syntax == "pddl")
        else:
            words = text.split()
        if not words:
            self._fault(offset, "this is not an action", _FORMS)
            return Atom("")
        name = self._names.get(words[0]) or self._names.get(_folded(words[0]))
        known = self._objects.get
        args = tuple([known(word) or known(_folded(word), "") for word in words[1:]])
        if name is None:
            self._unknown("action", words[0], self._names, offset)
        elif len(args) not in self._arities[name]:
            wanted = counted(min(self._arities[name]), "argument")
            self._fault(offset, f"`{name}` takes {wanted}, not {len(args)}", "check the domain")
        elif "" in args:
            self._unknown("object", words[1 + args.index("")], self._objects, offset)
        return Atom(name or "", args)

    def _unknown(self, kind: str, word: str, known: dict[str, str], offset: int) -> None:
        otherwise = "is this the plan of another task? Comments start with `;`"
        hint = self._page.report.speller.hint(word.lower(), set(known.values()), otherwise)
        offset = max(offset, self._text.find(word, offset, self._text.find("\n", offset)))
        self._fault(offset, f"the task has no {kind} `{word[:80]}`", hint)

    def _fault(self, offset: int, message: str, hint: str) -> None:
        self._faults += 1
        self._page.add("error", offset, message, hint)


def _folded(word: str) -> str:
    return normalize("NFC", word).lower()


def _spellings(names: list[str]) -> dict[str, str]:
    """Letter case matters only between names that differ in nothing else."""
    return {_folded(name): name for name in names} | {name: name for name in names}


def _term_words(text: str, for_pddl: bool) -> list[str]:
    """A term's name and arguments, spelled as the table reader spells them; none if it is bad."""
    if flat := _FLAT_TERM.fullmatch(text):
        return [flat[1], *flat[2].replace(",", " ").split()]
    from satplan.readers.tables.syntax import Parser, Script

    source = Source("", f"{text} .")
    clause = next(Parser(Script(Page(source, Report([source])), 0), for_pddl).clauses(), None)
    if clause is None or clause.head is None:
        return []
    return [clause.head.name, *map(str, clause.head.args)]
