"""Single comparisons, as a user types them: observed values, and goals."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias, get_args

from satplan.model.formulas import Atom, Formula, Not
from satplan.model.numeric import Comparison, Relation
from satplan.model.source import InputError, Source
from satplan.readers.pddl.expressions import ExpressionReader
from satplan.readers.pddl.syntax import Document, Place, sketch
from satplan.readers.report import Page, Reporter

TermReader: TypeAlias = Callable[[str], Atom]

_PDDL = re.compile(r"\(\s*[<=>]|.*[\s)][<=>]+[\s\d]", re.DOTALL)
_RELATIONS: dict[str, Relation] = {relation: relation for relation in get_args(Relation)}


class _PddlExpressions(ExpressionReader):
    """Its function terms are those of a task that has been read."""

    def __init__(self, read_term: TermReader) -> None:
        self._read_term, self._scope, self._metric = read_term, {}, False

    def term(self, place: Place, role: str = "", others: str = "") -> Atom | None:
        words = [place.node] if isinstance(place.node, str) else place.node
        return self._read_term(
            f"({' '.join(w if isinstance(w, str) else sketch(w) for w in words)})"
        )


def read_comparison(text: str, read_term: TermReader) -> Comparison | None:
    """None if the text is not meant as one. Raises `InputError`."""
    if not _PDDL.match(text):
        return None
    report = Reporter([source := Source("", text)])
    document = Document(Page(source, report))
    match document.root:
        case [[str(relation), _, _] as group] if relation in _RELATIONS and isinstance(group, list):
            reader = _PddlExpressions(read_term)
            left, right = (reader.expression(Place(document, group, side)) for side in (1, 2))
            if not report.failed:
                return Comparison(_RELATIONS[relation], left, right)
    for fault in report.diagnostics()[:1]:
        raise InputError.saying(f"in `{text[:200]}`: {fault.message}", fault.hint)
    hint = "compare two values by `<`, `<=`, `=`, `>=` or `>`, as in `(= (name a) 3)`"
    raise InputError.saying(f"`{text[:200]}` is not one comparison", hint)


def canonical(goal: Formula, definitions: Mapping[str, Comparison]) -> tuple[object, bool]:
    """What a goal is about, and its sign. `a >= b` and `b <= a` agree, and `a < b` denies them."""
    atom, positive = (goal.atom, False) if isinstance(goal, Not) else (goal, True)
    if not isinstance(atom, Atom) or atom.name not in definitions:
        return atom, positive
    relation, left, right = definitions[atom.name].given(atom.args)
    sides = left, right
    if relation == "=":
        return frozenset(sides), positive
    ordered = sides if relation in (">=", "<") else sides[::-1]
    return (">=", *ordered), positive == relation.endswith("=")
