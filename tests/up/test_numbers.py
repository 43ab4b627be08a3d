"""Numeric problems, against the library's simulator and validator."""

import random
from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines import UPSequentialSimulator
from unified_planning.exceptions import (
    UPConflictingEffectsException,
    UPInvalidActionError,
    UPTypeError,
)
from unified_planning.plans import SequentialPlan, TimeTriggeredPlan

from problems import add_action, referee
from satplan.up import OptimalEngine, SatplanEngine
from satplan.up.translation import Translation

SEEDS = range(6)
TANK = up.UserType("tank")


class Tanks:
    """Random actions on bounded numbers. With `partial`, some others start without a value."""

    def __init__(self, seed, partial=False):
        self.random, self.problem = random.Random(seed), up.Problem("tanks")
        add = self.problem.add_fluent
        self.tanks = [self.problem.add_object(name, TANK) for name in "ab"]
        self.level = add("level", up.IntType(0, 3), default_initial_value=1, t=TANK)
        self.heat = add("total-cost", up.RealType(-1, 1), default_initial_value=0)
        self.dial = add("total-time", up.IntType(0, 1), default_initial_value=0)
        self.size = add("size", up.IntType(), default_initial_value=1, n=up.IntType(0, 1))
        self.at = add("at", TANK, default_initial_value=self.tanks[0])
        self.hot = add("hot", default_initial_value=False)
        self.note = add("note", up.IntType(), t=TANK) if partial else None
        self.problem.set_initial_value(self.size(1), 2)
        if partial:
            self.problem.set_initial_value(self.note(self.tanks[0]), 1)
        for number in range(4):
            action = up.InstantaneousAction(f"do{number}", x=TANK, y=TANK, n=up.IntType(0, 1))
            if self.random.random() < 0.5:
                action.add_precondition(self._condition(action, [action.x, action.y]))
            for _ in range(self.random.randint(1, 3)):
                with suppress(UPConflictingEffectsException, UPTypeError):
                    self._add_effect(action)
            self.problem.add_action(action)
        pairs = [(x, y) for x in self.tanks for y in self.tanks]
        self.calls = [a(*xy, n) for a in self.problem.actions for xy in pairs for n in (0, 1)]
        self.terms = [*map(self.level, self.tanks), self.heat(), self.dial(), self.at(), self.hot()]

    def number(self, action, tanks):
        choose = self.random.choice
        level, other = (self.level(choose([*tanks, self.at()])) for _ in range(2))
        notes = [self.note(choose(tanks))] * 3 if self.note else []
        sums = [level - other, level * self.dial, action.n + 1]
        return choose([1, 2, level, self.size(self.dial), self.size(1 - action.n), *sums, *notes])

    def _condition(self, action, tanks):
        def compared():
            relation = self.random.choice([up.LT, up.GE, up.Equals])
            left = self.random.choice([self.heat * 2, self.level(self.random.choice(tanks))])
            return relation(left, self.number(action, tanks))

        guarded = up.Implies(up.Equals(action.n, 0), compared())
        return self.random.choice([compared(), ~compared(), compared() | self.hot, guarded])

    def _add_effect(self, action):
        choose = self.random.choice
        each = choose([[], [], [up.Variable("each", TANK)]])
        tanks = [action.x, action.y, *each]
        level, value = self.level(choose(tanks)), self.number(action, tanks)
        changes = [action.add_effect, action.add_increase_effect, action.add_decrease_effect]
        add, fluent, value = choose(
            [
                *((change, level, value) for change in changes * 2),
                (choose(changes), self.heat, up.Div(value, 2)),
                (action.add_effect, self.dial, 1 - self.dial),
                (action.add_effect, self.at, action.x),
                (action.add_effect, self.hot, self._condition(action, tanks)),
                *([(choose(changes), self.note(action.y), value)] * 2 if self.note else []),
            ]
        )
        # The library forgets a variable that simplifying takes out of an effect.
        named = [up.GE(self.level(tank), self.dial) for tank in each]
        condition = up.And(*named, choose([True, True, self._condition(action, tanks)]))
        add(fluent, value, condition.simplify(), each)

    def states(self):
        """Each reachable state with a shortest plan, by the library's simulator."""
        simulator = UPSequentialSimulator(self.problem, error_on_failed_checks=False)
        queue, seen = [(simulator.get_initial_state(), [])], set()
        for state, plan in queue:
            if (values := tuple(map(state.get_value, self.terms))) not in seen:
                seen.add(values)
                yield values, plan
                for call in self.calls:
                    with suppress(UPInvalidActionError):
                        if after := simulator.apply(state, call):
                            queue.append((after, [*plan, call]))


def value_of(problem, plan):
    (value,) = referee(problem, plan).metric_evaluations.values()
    return value


def counter(kind, start=0):
    problem = up.Problem("counter")
    return problem, problem.add_fluent("x", kind, default_initial_value=start)()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("partial", [False, True])
def test_verdicts_and_changing_costs_are_the_librarys(seed, partial):
    tanks, plan = Tanks(seed, partial), []
    problem = tanks.problem
    costs = {a: tanks.level(tanks.at) * a.n - tanks.heat + 1 for a in problem.actions}
    problem.add_quality_metric(up.MinimizeActionCosts(costs))
    for call in tanks.random.choices(tanks.calls, k=8):
        tried = SequentialPlan([*plan, call.action(*call.actual_parameters)])
        ours, theirs = SatplanEngine().validate(problem, tried), referee(problem, tried)
        assert (ours.status, ours.metric_evaluations) == (theirs.status, theirs.metric_evaluations)
        assert ours.inapplicable_action is theirs.inapplicable_action
        plan = tried.actions if theirs else plan


@pytest.mark.parametrize("seed", SEEDS)
def test_shortest_plans_are_as_long_as_the_simulator_says(seed):
    tanks = Tanks(seed)
    *_, (values, shortest) = islice(tanks.states(), 12)
    for term, value in zip(tanks.terms, values, strict=True):
        tanks.problem.add_goal((up.Iff if term.type.is_bool_type() else up.Equals)(term, value))
    tanks.problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    result = OptimalEngine().solve(tanks.problem, timeout=60)
    assert result.status == Status.SOLVED_OPTIMALLY
    assert value_of(tanks.problem, result.plan) == len(shortest)


@pytest.mark.parametrize(
    ("metric", "best"),
    [(up.MaximizeExpressionOnFinalState, max), (up.MinimizeExpressionOnFinalState, min)],
)
def test_a_final_value_gets_better_until_it_is_proven_best(metric, best):
    problem, x = counter(up.IntType(0, 20), 1)
    add_action(problem, "step", sets={x: x + 3})
    problem.add_goal(x > 1)
    problem.add_quality_metric(metric(x * (15 - x) / 4))
    optimum = best(Fraction(n * (15 - n), 4) for n in range(4, 21, 3))
    *earlier, last = SatplanEngine().get_solutions(problem, timeout=60)
    values = [value_of(problem, result.plan) for result in earlier]
    assert all(best(one, other) == other != one for one, other in pairwise(values))
    for result in last, OptimalEngine().solve(problem, timeout=60):
        assert (result.status, value_of(problem, result.plan)) == (Status.SOLVED_OPTIMALLY, optimum)


def test_a_cost_is_read_before_its_action_and_may_be_negative():
    problem, x = counter(up.IntType(0, 6))
    short, long = (add_action(problem, f"add {n}", sets={x: x + n}) for n in (1, 3))
    problem.add_goal(up.Equals(x, 6))
    problem.add_quality_metric(up.MinimizeActionCosts({short: x - 2, long: 1}))
    result = OptimalEngine().solve(problem, timeout=60)
    assert list(map(str, result.plan.actions)) == ["add 1"] * 3 + ["add 3"]
    assert (result.status, value_of(problem, result.plan)) == (Status.SOLVED_OPTIMALLY, -2)


def test_a_sum_of_increases_that_nothing_reads_keeps_the_classical_engines():
    problem, x = counter(up.RealType(0, None))
    add_action(problem, "pay").add_increase_effect(x, Fraction(1, 3))
    problem.add_quality_metric(up.MinimizeExpressionOnFinalState(2 * x + 1))
    assert "numbers" not in Translation(problem).model.features


def test_only_the_sum_of_an_actions_increases_must_keep_the_bounds():
    problem, x = counter(up.IntType(0, 4))
    weight = problem.add_fluent("weight", up.IntType(), t=TANK)
    for name, value in zip("abc", (9, -8, 1), strict=True):
        problem.set_initial_value(weight(problem.add_object(name, TANK)), value)
    load, each = add_action(problem, "load"), up.Variable("each", TANK)
    load.add_increase_effect(x, weight(each), forall=[each])
    problem.add_goal(x >= 3)
    assert len(SatplanEngine().solve(problem).plan.actions) == 2
    plan = SequentialPlan([load() for _ in range(4)])
    assert SatplanEngine().validate(problem, plan).inapplicable_action is plan.actions[2]
    problem.add_goal(~up.Equals(x, 4))
    assert SatplanEngine().solve(problem, timeout=60).status == Status.UNSOLVABLE_PROVEN


def test_a_number_without_a_value_blocks_even_a_disjunction_until_it_is_assigned():
    problem, x = counter(up.IntType(), None)
    done = problem.add_fluent("done", default_initial_value=False)()
    add_action(problem, "finish", needs=[~done | (x > 0)], sets={done: True})
    problem.add_goal(done)
    result = SatplanEngine().solve(problem)
    assert result.status == Status.UNSOLVABLE_PROVEN
    assert "`x` has no initial value" in result.log_messages[-1].message
    add_action(problem, "reset", sets={x: 0})
    assert list(map(str, SatplanEngine().solve(problem).plan.actions)) == ["reset", "finish"]


def test_a_repair_makes_up_for_a_changed_number():
    problem, x = counter(up.IntType(0, 10), 5)
    y = problem.add_fluent("y", up.IntType(), default_initial_value=0)
    add_action(problem, "charge").add_increase_effect(x, 5)
    drive = add_action(problem, "drive", sets={x: x - 2, y: y + 1})
    problem.add_goal(y >= 2)
    problem.set_initial_value(x, 3)
    old, engine = SequentialPlan([drive(), drive()]), SatplanEngine()
    assert "drive needs (>= (- (x) 2) 0)" in engine.validate(problem, old).log_messages[0].message
    plan = engine.repair(problem, old).plan
    assert sorted(map(str, plan.actions)) == ["charge", "drive", "drive"]
    assert referee(problem, plan)


def test_a_time_triggered_plan_is_judged_in_its_order():
    problem, x = counter(up.IntType(0, 1))
    rise, fall = (add_action(problem, f"add {n}", sets={x: x + n}) for n in (1, -1))
    for time, status in (2, "VALID"), (0, "INVALID"), (1, "UNKNOWN"):
        plan = TimeTriggeredPlan([(Fraction(1), rise(), None), (Fraction(time), fall(), None)])
        assert SatplanEngine().validate(problem, plan).status.name == status


def test_integer_parameters_are_compared_and_index_durations_in_a_temporal_problem():
    problem, floor = up.Problem("stairs"), up.IntType(0, 3)
    on = problem.add_fluent("on", default_initial_value=False, n=floor)
    steep = problem.add_fluent("steep", up.IntType(), default_initial_value=2, n=floor)
    problem.set_initial_value(on(0), True)
    problem.set_initial_value(steep(2), 5)
    climb = up.DurativeAction("climb", a=up.IntType(0, 2), b=up.IntType(1, 3))
    climb.set_fixed_duration(steep(climb.a + 1) + climb.b)
    climb.add_condition(up.StartTiming(), on(climb.a) & (climb.b - climb.a < 2))
    climb.add_effect(up.EndTiming(), on(climb.b), True)
    problem.add_action(climb)
    problem.add_goal(on(3))
    plan = SatplanEngine().solve(problem, timeout=60).plan
    assert [duration for *_, duration in plan.timed_actions] == [3, 7, 5]
    assert referee(problem, plan)
