"""The worked formulas in `encodings/`. Run with UPDATE_PAGES=1 to write them anew."""

import os
import re

import pytest

from satplan.encodings.catalogue import STEP_ENCODINGS
from satplan.encodings.chained import chained_step
from satplan.encodings.clauses import TRUE
from satplan.encodings.cpsat import HorizonModel
from satplan.encodings.unrolling import Unrolling
from satplan.grounding.rows import NONE
from tasks import ROOT, action_names, fact_names, whole_scope

PAGES = ROOT / "encodings"
LISTING = re.compile(r"(?<=```text\n).*?(?=```)", re.DOTALL)
STEPS = STEP_ENCODINGS | {"chained": chained_step}


def clause_lines(scope, step):
    unrolling = Unrolling(scope, step(scope))
    unrolling.extend()
    unrolling.clauses.add(unrolling.goal(1))
    names = {v: f"{n}@1" for v, n in zip(unrolling.states[1], fact_names(scope), strict=True)}
    names |= {v: f"{n}@0" for v, n in zip(unrolling.actions[0], action_names(scope), strict=True)}
    blocks, ragged = unrolling.clauses.parts()
    clauses = [clause for block in blocks for clause in block.T.tolist()]
    clauses += [clause for rows in ragged for clause in rows.lists()]
    known = len(names) - 1
    for clause in clauses:
        if TRUE not in clause:
            yield " ∨ ".join(
                "¬" * (v < 0) + names.setdefault(abs(v), f"x{len(names) - known}")
                for v in clause
                if v != -TRUE
            )


def constraint_lines(scope):
    proto = HorizonModel(scope).finished(1, NONE).proto
    labels = {"a": action_names(scope), "f": fact_names(scope)}

    def shown(references):
        names = ("¬" * (r < 0) + proto.variables[max(r, ~r)].name for r in references)
        return re.sub(r"([af])(\d+)@", lambda m: f"{labels[m[1]][int(m[2])]}@", ", ".join(names))

    for constraint in proto.constraints:
        kinds = ("bool_and", "bool_or", "at_most_one")
        (kind,) = (kind for kind in kinds if getattr(constraint, f"has_{kind}")())
        if literals := shown(getattr(constraint, kind).literals):
            condition = shown(constraint.enforcement_literal)
            yield f"{kind}({literals})" + (f" if {condition}" if condition else "")


@pytest.mark.parametrize("name", [*STEPS, "cpsat"])
def test_the_page_shows_the_formula_that_is_built(name):
    overview = (PAGES / "README.md").read_text(encoding="utf-8")
    scope = whole_scope(re.search(r"```prolog\n(.*?)```", overview, re.DOTALL)[1])
    lines = constraint_lines(scope) if name == "cpsat" else clause_lines(scope, STEPS[name])
    listing, page = "".join(f"{line}\n" for line in lines), PAGES / f"{name}.md"
    if os.environ.get("UPDATE_PAGES"):
        page.write_text(LISTING.sub(listing, page.read_text(encoding="utf-8")), encoding="utf-8")
    assert LISTING.search(page.read_text(encoding="utf-8"))[0] == listing
