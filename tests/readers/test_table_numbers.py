from fractions import Fraction
from random import Random

import pytest

import satplan
from satplan.model.formulas import Atom
from satplan.model.lifted import Step
from satplan.semantics.actions import Interpreter
from tasks import table_operator as operator

X = Atom("x")


def task(needs="", adds="", initial="x = 6, y = -1.5, f(a) = 4", goal="", more=""):
    text = f"{operator('go', needs, adds)}{more}\ninitial([{initial}]). goal([{goal}])."
    return satplan.texts(text)


def after_go(text):
    """The state, or None if the operator cannot run."""
    interpreter = Interpreter(satplan.parse(text.sources[0].text))
    return None if interpreter.attempt(Step(0, ())) is None else interpreter.state


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["x", "y", "f(a)", "2", "10", "0.25", "-3"])
    left, right = random_expression(rng, depth - 1), random_expression(rng, depth - 1)
    space = rng.choice(["", " "])
    joined = f"{left}{space}{rng.choice('+-*/')}{' ' if right[0] == '-' else space}{right}"
    return rng.choice([joined, joined, f"({joined})", f"-({joined})"])


def test_expressions_have_the_values_that_python_gives_them():
    names = {"x": Fraction(6), "y": Fraction(-3, 2), "a": 0, "f": lambda _: Fraction(4)}
    for seed in range(300):
        text = random_expression(Random(seed), 3)
        exact = text.replace("0.25", "(x/24)").replace("10", "(x+4)").replace("-3", "-(x-3)")
        try:
            expected = eval(exact if exact != "2" else "x/3", {}, names)
        except ZeroDivisionError:
            expected = None
        state = after_go(task(adds=f"assign(x, {text})"))
        assert (None if state is None else state.numbers[X]) == expected, text


@pytest.mark.parametrize(
    ("relation", "truths"),
    [("<", "001"), ("=<", "011"), (">", "100"), (">=", "110"), ("=:=", "010"), ("=\\=", "101")],
)
def test_each_comparison_and_its_negation(relation, truths):
    for bound, truth in zip(("-5", "6.0", "7"), truths, strict=True):
        assert (after_go(task(f"x{relation}{bound}")) is not None) == (truth == "1")
        assert (after_go(task(f"\\+ x {relation} {bound}")) is None) == (truth == "1")
    assert after_go(task(f"missing {relation} 1")) is None


@pytest.mark.parametrize(
    ("effects", "value"),
    [
        ("increase(x, 0.1), increase(x, 0.2)", "6.3"),
        ("decrease(x, y)", "7.5"),
        ("assign(y, x), assign(x, y)", "-1.5"),
        ("scale_up(x, 2)", "12"),
        ("scale-down(x, f(a))", "1.5"),
    ],
)
def test_each_effect(effects, value):
    assert after_go(task(adds=effects)).numbers[X] == Fraction(value)


def test_facts_that_are_named_like_effects_stay_facts():
    text = operator("go", "", "assign(job, ada), increase(pay, 1)")
    model = satplan.parse(f"{text} initial([]). goal([assign(job, ada)]).")
    assert (len(model.actions[0].effects), model.features) == (2, frozenset())
    mixed = task(adds="assign(job, ada), assign(x, 1)", goal="assign(job, ada), x < 2")
    assert satplan.solve(mixed, engine="means-ends").plan.actions == ("go",)


@pytest.mark.parametrize("engine", ["means-ends", "search"])
def test_variables_stand_for_numbers_and_a_name_for_both_a_fact_and_a_number(engine):
    text = operator(
        "pay(N)", "coin(N), owed(me) >= N", "decrease(owed(me), N), owed(you)", "coin(N)"
    )
    problem = "initial([coin(5), coin(2), coin(0.5), owed(me) = 2.5]). goal([owed(W) =:= 0])."
    plan = satplan.solve(satplan.texts(text + problem), engine=engine, jobs=1).plan
    assert sorted(plan.actions) == ["pay(0.5)", "pay(2)"]


@pytest.mark.parametrize(
    ("parts", "severity", "mention"),
    [
        ({"needs": "x <= 3"}, "error", "`=<`"),
        ({"needs": "x = 3"}, "error", "`=:=`"),
        ({"needs": "x != 3"}, "error", "`=\\=`"),
        ({"needs": "1 < x < 3"}, "error", "one comparison"),
        ({"needs": "x > N"}, "error", "`N` has no value"),
        ({"needs": "x > [1]"}, "error", "not the name of a number"),
        ({"needs": "at(x + 1)"}, "error", "cannot stand here"),
        ({"needs": "increase(x, 1)"}, "error", "`addpostcondition`"),
        ({"needs": "x > " + "(" * 500 + "1" + ")" * 500}, "error", "nest"),
        ({"needs": "x > 1_000"}, "error", "not the name of a number"),
        ({"adds": "x > 1"}, "error", "precondition"),
        ({"adds": "x = 1"}, "error", "assign"),
        ({"adds": "increase(3, 1)"}, "error", "not the name of a number"),
        ({"initial": "x = 2,5"}, "error", "without a comma"),
        ({"initial": "x = 1, x = 2"}, "error", "two values"),
        ({"initial": "x = full"}, "error", "not a number"),
        ({"initial": "x = 1/0"}, "error", "not a number"),
        ({"initial": "f(A) = 1"}, "error", "no initial value"),
        ({"more": "cost(go, 1 + 2)."}, "error", "cannot stand here"),
        ({"more": "cost(go, 1) :- x > 2."}, "error", "a body cannot compare"),
        ({"more": "recommended([_ > 1], go)."}, "error", "names no number"),
        ({"needs": "chrage > 1", "initial": "charge = 1"}, "warning", "mean `charge`"),
        ({"adds": "incraese(x, 1)"}, "warning", "mean `increase`"),
        ({"adds": "decrease(x, 1)", "more": "recommended([x >= _], go)."}, "warning", "not reduce"),
        ({"goal": "x > 9", "more": "recommended([x > 8], go)."}, "warning", "any bound"),
    ],
)
def test_slips_get_a_line_and_a_hint(parts, severity, mention):
    found = [each for each in satplan.check(task(**parts)) if each.severity == severity]
    assert any(mention in f"{each.message} {each.hint}" and each.line for each in found), found
