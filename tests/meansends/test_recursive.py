import os
import re
import shutil
from itertools import islice
from pathlib import Path
from random import Random

import pytest

import satplan
from benchmark_means_ends import generated
from oracle import random_task
from satplan.meansends.recursive import RecursiveSolver
from tasks import ROOT
from textbook import ask, table_text

CHAPTER = ROOT.parent / "shared" / "reading" / "means-ends.txt"
PROGRAM = os.environ.get("SATPLAN_TEXTBOOK")


def plans(*texts, most=1, **options):
    model = satplan.parse(*texts)
    solver = RecursiveSolver(model, listing=most > 1, **options)
    found = islice(filter(None, solver.solutions()), most)
    return [tuple(map(model.show_step, solution.steps)) for solution in found]


def random_table(seed):
    rng = Random(seed)
    facts = [f"f{number}" for number in range(6)]

    def some(*counts):
        return rng.sample(facts, rng.choice(counts))

    operators = {f"op{n}": (some(0, 1, 1, 2), some(0, 1, 2), some(1, 2, 2)) for n in range(7)}
    rows = [(adds[: rng.choice([1, 1, 2])], name) for name, (_, _, adds) in operators.items()]
    rows += [(some(1), rng.choice(list(operators))) for _ in range(rng.choice([0, 1]))]
    rng.shuffle(rows)
    return rows, operators, some(1, 2), some(2, 3)


class Endless(Exception):
    pass


def by_definition(rows, operators, state, goal, depth=0):
    """Every plan and its end state, by the plain double recursion."""
    missing = set(goal) - set(state)
    if depth > 40:
        raise Endless
    if not missing:
        yield (), state
        return
    for facts, name in rows:
        needs, deletes, adds = operators[name]
        if missing >= set(facts):
            for before, ready in by_definition(rows, operators, state, needs, depth + 1):
                after = set(ready) - set(deletes) | set(adds)
                for rest, end in by_definition(rows, operators, after, goal, depth + 1):
                    yield (*before, name, *rest), end


def test_plans_come_in_the_order_of_the_definition_until_that_loops():
    outcomes = set()
    for seed in range(400):
        table, expected, ended = random_table(seed), [], True
        try:
            expected.extend(plan for plan, _ in islice(by_definition(*table), 5))
        except Endless:
            ended = False
        text = table_text(*table)
        first, listed = plans(text), plans(text, most=5)
        if expected or ended:
            assert first == expected[:1], seed
        # A full list may hold plans that go round a cycle, which the solver leaves out.
        if ended and len(expected) < 5:
            assert listed == expected, seed
        if ended and 0 < len(expected) < 5:
            assert len(plans(text, breadth_first=True)[0]) == min(map(len, expected)), seed
        outcomes.add((ended, bool(expected), bool(first)))
    assert {(True, True, True), (True, False, False), (False, False, True)} <= outcomes


@pytest.mark.skipif(not (PROGRAM and shutil.which("swipl")), reason="needs SATPLAN_TEXTBOOK, swipl")
def test_first_plans_are_those_of_the_prolog_program():
    texts = [table_text(*random_table(seed)) for seed in range(1000, 1040)]
    answers = {text: ask(Path(PROGRAM), text, 100_000) for text in texts}
    finished = {text: answer.plan for text, answer in answers.items() if answer.finished}
    assert len(finished) > 10
    assert {text: next(iter(plans(text)), None) for text in finished} == finished


@pytest.mark.skipif(not CHAPTER.exists(), reason="the chapter is not here")
def test_the_chapters_table_loads_as_printed():
    text = CHAPTER.read_text(encoding="utf-8")
    entry = r"(?:recommended\(\[|(?:pre|deletepost|addpost)condition\([a-z])[^.]*\)\. ?"
    query = re.search(r"\?- means_ends\(\[closed.*?Final_state\)\.", text)[0]
    table = "\n".join([*re.findall(f"(?:{entry})+", text), query])
    assert plans(table) == [
        ("disassemble_case", "turn_over_case", "replace_batteries", "assemble_case")
    ]


def test_a_goal_may_call_itself_when_that_leads_somewhere_new():
    operators = {
        "get": ([], [], ["p"]),
        "polish": (["p"], [], ["p", "q"]),
        "use": (["p"], [], ["r"]),
    }
    table = [(["r"], "use"), (["p"], "get"), (["p"], "polish")], operators, [], ["r", "q"]
    assert plans(table_text(*table)) == [next(by_definition(*table))[0]]


@pytest.mark.parametrize("breadth_first", [False, True])
def test_plans_for_full_pddl_hold_in_the_oracle(breadth_first):
    solved = 0
    for seed in range(40):
        truth = random_task(seed, lifted=seed % 2 == 0)
        for plan in plans(truth.domain, truth.problem, breadth_first=breadth_first):
            assert truth.is_plan(plan), seed
            solved += 1
    assert solved >= 18


def test_a_chain_of_thousands_of_operators_needs_no_stack():
    table = generated(3000, lambda number: [number - 1], True, [3000])
    plan = satplan.solve(satplan.texts(table), engine="means-ends").plan
    assert plan.actions == tuple(f"op{number}" for number in range(1, 3001))
    assert [chunk.parent for chunk in plan.chunks] == [*range(1, 3000), None]


def test_a_row_applies_only_when_all_its_facts_are_missing():
    operators = {"both": ([], [], ["a", "b"]), "one": ([], ["a"], ["a"])}
    rows = [(["a", "b"], "both"), (["a"], "one")]
    assert plans(table_text(rows, operators, [], ["a", "b"])) == [("both",)]
    assert plans(table_text(rows, operators, ["b"], ["a", "b"])) == [("one",)]


WALK = """
    recommended([at(To)], walk(_, To)).
    precondition(walk(From, To), [at(From), door(From, To)]).
    deletepostcondition(walk(From, _), [at(From)]). addpostcondition(walk(_, To), [at(To)]).
    initial([door(a,d), door(b,d), door(c,d), door(c,b), door(d,a), at(c)]). goal([at(d)]).
"""


def test_bindings_that_hold_come_first_and_the_others_follow():
    assert plans(WALK, most=9)[0] == ("walk(c,d)",)
    assert ("walk(c,b)", "walk(b,d)") in plans(WALK, most=9)


def test_a_sequence_gets_the_preconditions_of_each_operator_in_its_turn():
    operators = {
        "lift": (["rope"], ["rope"], ["up"]),
        "fix": (["rope"], [], ["done"]),
        "fetch": ([], [], ["rope"]),
    }
    rows = [(["done"], "[lift,fix]"), (["rope"], "fetch")]
    assert plans(table_text(rows, operators, [], ["done"])) == [("fetch", "lift", "fetch", "fix")]


def test_giving_up_names_the_deepest_difference_even_if_it_is_unreachable():
    operators = {"eat": (["food"], [], ["fed"]), "buy": (["cash"], [], ["food"])}
    table = table_text([(["fed"], "eat"), (["food"], "buy")], operators, [], ["fed"])
    result = satplan.solve(satplan.texts(table), engine="means-ends", trace=True)
    assert (result.status, result.dead_end.difference) == ("gave_up", "cash")
    assert result.dead_end.needed_by == (("buy", ("food",)), ("eat", ("fed",)))
    moves = [(line.move, line.depth) for line in result.trace]
    assert moves == [("try", 0), ("try", 1), ("dead_end", 2), ("take_back", 1), ("take_back", 0)]


def test_a_goal_that_no_object_can_meet_is_named_whole():
    table = WALK.replace("goal([at(d)])", "goal([door(X, X)])")
    result = satplan.solve(satplan.texts(table), engine="means-ends")
    assert (result.status, "door(" in result.dead_end.difference) == ("gave_up", True)


def test_the_cause_of_an_unreachable_fact_is_followed_through_variables():
    table = WALK.replace("door(a,d), door(b,d), door(c,d)", "door(e,d), door(f,e)")
    result = satplan.solve(satplan.texts(table), engine="means-ends")
    assert (result.status, result.dead_end.difference) == ("gave_up", "at(f)")
