"""Random problems, against the library's simulator and validators."""

import random
from fractions import Fraction
from itertools import islice, product

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.model.walkers import StateEvaluator
from unified_planning.plans import PartialOrderPlan, SequentialPlan, TimeTriggeredPlan

from problems import Generator, add_action, reachable, referee, switches
from satplan.up import OptimalEngine, SatplanEngine

SEEDS = range(8)


def ground_actions(generator):
    values = {
        generator.thing: generator.things,
        generator.special: generator.things[1:2],
        generator.level: [-1, 0, 1],
        generator.truth: [False, True],
    }
    actions = generator.problem.actions
    return [(a, value) for a in actions for value in values[a.parameters[0].type]]


def state_goal(values):
    return up.And(up.Iff(t, v) if t.type.is_bool_type() else up.Equals(t, v) for t, v in values)


@pytest.mark.parametrize("seed", SEEDS)
def test_shortest_plans_are_as_long_as_the_simulator_says(seed):
    problem = Generator(seed).instantaneous()
    *_, (values, shortest) = islice(reachable(problem), 8)
    problem.add_goal(state_goal(values))
    problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    result = OptimalEngine().solve(problem, timeout=60)
    assert result.status == Status.SOLVED_OPTIMALLY
    assert len(result.plan.actions) == len(shortest)
    assert referee(problem, result.plan)


@pytest.mark.parametrize("seed", SEEDS)
def test_sequential_verdicts_are_the_librarys(seed):
    generator = Generator(seed)
    problem, draw = generator.instantaneous(), generator.random
    problem.add_goal(generator.condition([], 2))
    invariant = generator.condition([], 1)
    start = up.UPState(problem.explicit_initial_values, problem)
    holds = StateEvaluator(problem).evaluate(invariant, start).is_true()
    if holds and not invariant.simplify().is_constant():
        problem.add_state_invariant(invariant)
    engine = SatplanEngine()
    engine.skip_checks = True
    for _ in range(4):
        plan = SequentialPlan([a(v) for a, v in draw.choices(ground_actions(generator), k=3)])
        ours, theirs = engine.validate(problem, plan), referee(problem, plan)
        assert (ours.status, ours.reason) == (theirs.status, theirs.reason)
        assert ours.inapplicable_action is theirs.inapplicable_action


@pytest.mark.parametrize("seed", SEEDS)
def test_timed_verdicts_are_the_librarys_and_its_valid_plans_can_be_matched(seed):
    generator = Generator(seed)
    problem, draw = generator.durative(), generator.random
    problem.self_overlapping = True
    engine, reached = SatplanEngine(), None
    for _ in range(12):
        rows = [
            (Fraction(draw.randrange(9), 3), action(value), action.duration.lower.constant_value())
            for action, value in draw.choices(ground_actions(generator), k=2)
        ]
        extra = draw.choice([0, Fraction(1, 3)])
        plan = TimeTriggeredPlan([(at, action, span + extra) for at, action, span in rows])
        theirs = referee(problem, plan)
        assert engine.validate(problem, plan).status == theirs.status
        reached = theirs.trace[max(theirs.trace)] if theirs else reached
    if reached:
        terms = [generator.flag(), *map(generator.marked, generator.things)]
        problem.add_goal(state_goal((term, reached.get_value(term)) for term in terms))
        result = engine.solve(problem, timeout=60)
        assert referee(problem, result.plan)


def test_a_partial_order_plan_is_valid_just_if_all_its_orders_are():
    draw, verdicts = random.Random(1), set()
    for _ in range(25):
        problem, *facts = switches("p", "q", "r", true="pq")
        problem.add_goal(draw.choice(facts))
        steps = [
            add_action(
                problem,
                f"a{number}",
                draw.sample(facts[:2], draw.randrange(2)),
                {draw.choice(facts): draw.random() < 0.75},
            )()
            for number in range(4)
        ]
        plan = PartialOrderPlan(
            {a: [b for b in steps[at + 1 :] if draw.random() < 0.5] for at, a in enumerate(steps)}
        )
        holds = all(referee(problem, order) for order in plan.all_sequential_plans())
        verdicts.add(holds)
        status = SatplanEngine().validate(problem, plan).status
        assert status.name == ("VALID" if holds else "INVALID")
    assert verdicts == {True, False}


def rises(truths):
    return sum(now and not before for before, now in zip([False, *truths], truths, strict=False))


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        (
            lambda p, q: up.Always(p | ~q),
            lambda p, q: all(a >= b for a, b in zip(p, q, strict=True)),
        ),
        (lambda p, q: up.Sometime(p & q), lambda p, q: any(map(min, p, q))),
        (lambda p, q: up.AtMostOnce(p), lambda p, q: rises(p) <= 1),
        (up.SometimeBefore, lambda p, q: all(any(q[:at]) for at in range(len(p)) if p[at])),
        (up.SometimeAfter, lambda p, q: all(any(q[at:]) for at in range(len(p)) if p[at])),
    ],
)
def test_trajectory_constraints_mean_what_pddl_3_says(constraint, holds):
    problem, p, q = switches("p", "q")
    flips = [add_action(problem, f"flip {fact}", sets={fact: ~fact}) for fact in (p, q)]
    problem.add_trajectory_constraint(constraint(p, q))
    engine = SatplanEngine()

    def meets(actions):
        moves = [action.action for action in actions]
        prefixes = [moves[:length] for length in range(len(moves) + 1)]
        return holds(*([prefix.count(flip) % 2 == 1 for prefix in prefixes] for flip in flips))

    for moves in (moves for length in range(5) for moves in product(flips, repeat=length)):
        plan = SequentialPlan([move() for move in moves])
        assert bool(engine.validate(problem, plan)) == meets(plan.actions)
    problem.add_goal(p & q)
    assert meets(engine.solve(problem).plan.actions)


def test_a_quantified_constraint_binds_each_object_apart():
    kind, problem = up.UserType("lamp"), up.Problem("lamps")
    lamps = [problem.add_object(name, kind) for name in "ab"]
    on = problem.add_fluent("on", default_initial_value=False, lamp=kind)
    flip, each = up.InstantaneousAction("flip", lamp=kind), up.Variable("each", kind)
    flip.add_effect(on(flip.lamp), up.Not(on(flip.lamp)))
    problem.add_action(flip)
    problem.add_trajectory_constraint(up.Forall(up.Sometime(on(each)), each))
    problem.add_trajectory_constraint(up.Forall(up.AtMostOnce(on(each)), each))
    problem.add_state_invariant(up.Not(up.And(map(on, lamps))))
    problem.add_goal(on(lamps[0]))
    plan = OptimalEngine().solve(problem).plan
    assert list(map(str, plan.actions)) == ["flip(b)", "flip(b)", "flip(a)"]
    again = SequentialPlan([*plan.actions, flip(lamps[0]), last := flip(lamps[0])])
    assert SatplanEngine().validate(problem, again).inapplicable_action is last
