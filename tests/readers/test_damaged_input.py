import random
import re
from pathlib import Path

import pytest

from satplan.model.source import Source
from satplan.readers import check, read_source

ROOT = Path(__file__).parents[2]
ROUNDS = 150
TABLE = """recommended([has(box(X)), not(wet)], [wrap(X), dry]) :- item(X, _), X \\= b, Y = X.
precondition(wrap(X), [at(X), not(has(box(_)))]). item(a, 2). item(b, 3).
deletepostcondition(wrap(_), [at(bag(_))]). addpostcondition(wrap(X), [has(box(X))]).
cost(wrap(X), N) :- item(X, N). uses(wrap(X), [desk(X)]). capacity(desk(_), 2).
?- means_ends([at(a), wet], [has(box(Z))], _, _)."""
OVERLAY = """recommended([waiting(P, S)], unload(P, _, S)) :- in-city(S, oslo), P \\= tea.
cost(fly(_, A, A), 5). uses(fly(jet, _, B), [strip(B)]) :- B \\= riga-airport. capacity(_, 2)."""


def damaged(source, rng):
    tokens = re.findall(r"[\w?:-]+|\s+|.", source.text)
    for _ in range(rng.randint(1, 3)):
        word = rng.choice(tokens)
        tokens[rng.randrange(len(tokens))] = rng.choice(["", word, f" {word} ", f"({word})", "()"])
    return Source(source.name, "".join(tokens))


def pddl(folder):
    return [read_source(ROOT / folder / f"{name}.pddl") for name in ("domain", "problem")]


def assert_placed(diagnostics):
    assert all(each.file and each.hint for each in diagnostics)


@pytest.mark.parametrize(
    "case", ["stratified-derived-negation", "cost-from-static-function", "when-inside-when"]
)
def test_damaged_pddl_gives_only_diagnostics(case):
    rng = random.Random(0)
    domain, problem = pddl(f"tests/cases/{case}")
    for _ in range(ROUNDS):
        assert_placed(check([damaged(domain, rng), problem]))
        assert_placed(check([domain, damaged(problem, rng)]))


def test_damaged_tables_give_only_diagnostics():
    rng = random.Random(0)
    logistics = pddl("domains/logistics")
    for _ in range(ROUNDS):
        assert_placed(check([damaged(Source("table.pl", TABLE), rng)]))
        assert_placed(check(logistics, damaged(Source("table.pl", OVERLAY), rng)))
