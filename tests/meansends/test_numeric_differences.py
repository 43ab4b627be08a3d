import operator as relations
from itertools import islice
from random import Random

import pytest

import satplan
from satplan.analysis.scope import Scope
from satplan.meansends import recursive
from satplan.meansends.recommender import Recommender
from satplan.render.comparison import comparison_text
from satplan.render.tables import table_file
from tasks import ROOT
from tasks import table_operator as operator

UP, DOWN = operator("up", "", "increase(x, 1)"), operator("down", "", "decrease(x, 1)")
CLIMB = operator("climb", "", "increase(y, 1)")
RELATIONS = {"<": "lt", "=<": "le", ">": "gt", ">=": "ge", "=:=": "eq", "=\\=": "ne"}


def text(operators, goal, initial="x = 0, y = 0"):
    return f"{operators} initial([{initial}]). goal([{goal}])."


def plans(table, most=1, **options):
    model = satplan.parse(table)
    solver = recursive.RecursiveSolver(model, listing=most > 1, **options)
    found = islice(filter(None, solver.solutions()), most)
    return [[model.show_step(step) for step in each.steps] for each in found]


def example(name, as_pddl):
    found = satplan.examples()[name]
    pddl = (found.folder / "domain.pddl", found.folder / "problem.pddl")
    return satplan.files(*pddl) if as_pddl else found.task


@pytest.mark.parametrize("breadth_first", [False, True])
def test_an_operator_repeats_and_only_the_right_way(breadth_first):
    table = text(DOWN + UP, "x =:= 400")
    assert plans(table, breadth_first=breadth_first) == [["up"] * 400]
    assert plans(text(UP + DOWN, "not(2 - x =< 4)"), breadth_first=breadth_first) == [["down"] * 3]


def test_the_sign_of_an_amount_is_a_subgoal():
    table = text(operator("go", "", "increase(x, y)") + CLIMB, "x >= 2", "x = 0, y = -1")
    assert plans(table) == [["climb", "climb", "go", "go"]]


def test_a_first_value_can_be_assigned_but_not_increased():
    table = text(UP + operator("set", "", "assign(x, 1)"), "x >= 2", "y = 0")
    assert plans(table) == [["set", "up"]]


def test_a_missing_static_number_rules_a_binding_out():
    go = operator("go(A, B)", "at(A), x >= far(A, B)", "at(B), decrease(x, far(A, B))", "at(A)")
    task = satplan.texts(text(go + UP, "at(c)", "at(a), x = 1, far(a, b) = 1, far(b, c) = 1"))
    result = satplan.solve(task, engine="means-ends")
    assert sorted(result.plan.actions) == ["go(a,b)", "go(b,c)", "up"]
    assert result.stats["dead_ends"] == 0


def test_orders_of_the_same_repeats_are_one_solution():
    table = text(UP + CLIMB + operator("leap", "", "increase(x, 20)"), "x =:= 20, y >= 20")
    assert sorted(map(len, plans(table, 5))) == [21, 40]


@pytest.mark.parametrize("breadth_first", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        text(UP + DOWN, "x =:= 2.5"),
        text(UP + CLIMB, "x > y, y > x"),
        text(UP, "1 / x =< 0", "x = 1"),
        text(operator("halve", "", "scale_down(x, 2)"), "x =< 0", "x = 1"),
        text(operator("square", "", "scale_up(x, x)"), "1 / x =< 0", "x = 2"),
        text(DOWN + "recommended([x >= _], down).", "x >= 1"),
        text(operator("a", "", "p, increase(x, 1)", "q") + operator("b", "", "q", "p"), "p, q"),
    ],
)
def test_it_ends_where_numbers_go_on_for_ever(table, breadth_first, monkeypatch):
    monkeypatch.setattr(recursive, "MAX_CHOICES", 600)
    assert plans(table, breadth_first=breadth_first) == []


def test_giving_up_at_a_limit_says_so():
    result = satplan.solve(satplan.texts(text(UP + CLIMB, "x > y, y > x")), engine="means-ends")
    assert (result.status, "limit of 1,000 setbacks" in result.reason) == ("gave_up", True)


def test_plans_of_random_tables_hold_by_plain_arithmetic(monkeypatch):
    monkeypatch.setattr(recursive, "MAX_CHOICES", 150)
    solved = 0
    for seed in range(100):
        rng = Random(seed)

        def tests(count, rng=rng):
            return [
                (rng.choice("xy"), rng.choice([*RELATIONS]), rng.randint(-4, 6))
                for _ in range(count)
            ]

        def spelt(conditions):
            return ", ".join(f"{name} {relation} {bound}" for name, relation, bound in conditions)

        def hold(conditions, state):
            return all(getattr(relations, RELATIONS[r])(state[n], b) for n, r, b in conditions)

        kinds = ["increase", "increase", "assign"]
        actions = {
            f"o{n}": (tests(n % 2), rng.choice(kinds), rng.choice("xy"), rng.randint(-3, 3))
            for n in range(6)
        }
        operators = (operator(o, spelt(c), f"{k}({n}, {v})") for o, (c, k, n, v) in actions.items())
        goal = tests(2)
        found = plans(text("".join(operators), spelt(goal)), 3, breadth_first=seed % 2 == 1)
        solved += bool(found)
        for plan in found:
            state = {"x": 0, "y": 0}
            for needs, kind, name, value in map(actions.get, plan):
                assert hold(needs, state), seed
                state[name] = value + state[name] * (kind == "increase")
            assert hold(goal, state), seed
    assert solved > 55


@pytest.mark.parametrize("chosen", ["up", "also", "climb"])
@pytest.mark.parametrize("pattern", ["{} >= _", "_ < {}", "{} =:= _", "x + y >= 3"])
def test_a_row_steers_each_solver(chosen, pattern):
    row = f"recommended([{pattern.format('y' if chosen == 'climb' else 'x')}], {chosen})."
    table = text(UP + operator("also", "", "increase(x, 1)") + CLIMB + row, "x + y >= 3")
    assert plans(table) == [[chosen] * 3]
    scope = Scope.of(model := satplan.parse(table))
    assert [model.show_step(scope.steps[a]) for a in Recommender(scope).seeds()] == [chosen]
    assert satplan.solve(model, jobs=1).plan.actions == (chosen,) * 3


def test_the_derived_table_has_only_the_ways_that_an_operator_can_go():
    cells = satplan.table(example("water-jugs", as_pddl=True)).cells
    assert {(difference[-4:], call.partition("(")[0]) for difference, call in cells} == {
        *((">= _", name) for name in ("fill", "pour", "top-up")),
        *(("=< _", name) for name in ("empty", "pour", "top-up")),
    }


@pytest.mark.parametrize("as_pddl", [False, True])
@pytest.mark.parametrize(("name", "fewest"), [("water-jugs", 6), ("delivery-robot", 5)])
def test_each_example_has_its_optimum_and_a_table_that_reads_back(name, fewest, as_pddl):
    task = example(name, as_pddl)
    exported = satplan.table(task)
    again = task._replace(table=satplan.texts(table_file(exported)).sources[0])
    assert satplan.check(task) == satplan.check(again) == ()
    assert satplan.table(again).rows == exported.rows
    first, second = (satplan.solve(each, engine="means-ends").plan for each in (task, again))
    assert first.actions == second.actions
    best = satplan.solve(again, optimize="actions", jobs=1)
    assert (len(best.plan.actions), "actions" in best.optimal) == (fewest, True)


def test_a_whole_comparison_in_a_row_reads_back():
    wanted = "-(x - 1) * 2 / (y - -3) - x - y < -4.5"
    table = text(f"{UP} recommended([{wanted}], up).", wanted)
    rows = table_file(satplan.table(satplan.texts(table)))
    assert satplan.parse(table, table=rows).rows == satplan.parse(table).rows


def test_compare_runs_the_methods_that_can_and_shows_a_maximised_metric():
    case = ROOT / "tests" / "cases" / "metric-maximize-fluent"
    comparison = satplan.compare((case / "domain.pddl", case / "problem.pddl"), optimize="cost")
    statuses = [attempt.result.status for attempt in comparison.attempts]
    assert statuses == ["solved", "unsupported", "unsupported", "solved", "solved"]
    assert "means-ends: cost 4 against a proven 7." in comparison_text(comparison)
