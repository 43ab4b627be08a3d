"""Holds what satplan says of a task with numbers against what the oracle finds."""

from collections import deque
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from math import inf
from random import Random

import numpy as np
from ortools.sat.python import cp_model

import satplan
from satplan.analysis.intervals import never_falls
from satplan.analysis.scope import Scope, Unsolvable
from satplan.anytime.rwastar import rwastar
from satplan.encodings.rolled import PatternModel, PatternTask
from satplan.engines.context import Context
from satplan.engines.interleaving import limited
from satplan.engines.portfolio import run
from satplan.grounding.grounder import ground
from satplan.grounding.numbers import Rounded
from satplan.grounding.simulator import satisfies
from satplan.model.request import Request
from satplan.model.source import Source
from satplan.plans.validation import WrittenPlan
from satplan.statespace.astar import astar
from satplan.statespace.bfws import bfws
from satplan.statespace.gbfs import gbfs
from satplan.statespace.label_correcting import label_correcting
from tasks import action_names, finished

AMPLE, BRIEF = 3_000_000, 30_000
"""Microseconds of counted work: where an answer is due, and where there may be none."""
METHODS = ("breadth-first", "uniform-cost", "astar", "greedy", "depth-first", "iterative-deepening")


def model_of(truth):
    return satplan.parse(truth.domain, truth.problem)


def solved(truth, due=True, **options):
    """Checks the plan and every claim, and that an answer comes if it is `due`."""
    context = Context(model_of(truth), Request(**options))
    ledger, horizon, measure = context.ledger, options.get("horizon"), options.get("optimize")
    due = due and truth.complete
    due = due and (measure != "cost" or not truth.improves_for_ever)
    if measure == "steps" or horizon is not None or options.get("engine") == "cpsat":
        due = due and _is_exact(truth)
    if horizon is not None and measure == "cost":
        due = due and not any(truth.may_share_step([name] * 2) for name in truth.actions)
    deque(limited(run(context), AMPLE if due else BRIEF), maxlen=0)
    assert not ledger.contradiction, (options, ledger.contradiction)
    if plan := context.plan:
        check_plan(truth, plan)
        assert horizon is None or len(plan.steps) <= horizon, options
    if ledger.verdict:
        assert (ledger.verdict.status, truth.shortest_plan) == ("unsolvable", None), options
    for name, bound in ledger.lower.items():
        assert bound <= truth.least(name), (options, name, bound, truth.least(name))
    for name, bound in ledger.lower_within.items():
        assert bound <= truth.least(name, horizon), (options, name, bound)
    assert ledger.settled or not due, (options, "no answer")
    return context


def _is_exact(truth):
    """Whether CP-SAT holds the numbers, without which it proves nothing."""
    grounding = ground(model_of(truth), with_metric=True)
    return grounding.task.numbers is None or grounding.task.numbers.exact


def check_plan(truth, plan):
    """In many orders that its net allows, and with the actions of each step shuffled."""
    rng, size = Random(0), len(plan.actions)
    assert truth.cost(plan.actions) == plan.cost, plan.actions
    for step in plan.steps:
        assert truth.may_share_step(step), step
    before = [{edge.source for edge in plan.net.edges if edge.target == at} for at in range(size)]
    for _ in range(6 if size < 30 else 0):
        order = []
        while free := [at for at in range(size) if at not in order and before[at] <= {*order}]:
            order.append(rng.choice(free))
        assert truth.cost([plan.actions[at] for at in order]) == plan.cost, order
        shuffled = [name for step in plan.steps for name in rng.sample(step, len(step))]
        assert truth.cost(shuffled) == plan.cost, shuffled


def check_first_plans(truth, due=True):
    for engine in "auto", "cpsat", "search":
        solved(truth, due, engine=engine)
    solved(truth, due, seed=False)


def check_optima(truth, engine, due=True):
    for measure in ("steps", "actions", "cost")[engine == "search" :]:
        solved(truth, due, engine=engine, optimize=measure)


def check_horizons(truth, engine, due=True):
    steps = 3 if truth.least("steps") == inf else int(truth.least("steps"))
    if steps <= 8:
        solved(truth, due, engine=engine, horizon=max(steps - 1, 0))
        for measure, slack in (None, 0), ("actions", 0), ("cost", 1):
            solved(truth, due, engine=engine, horizon=steps + slack, optimize=measure)


def check_methods(truth):
    for method in METHODS if truth.complete else METHODS[:4]:
        solved(truth, method != "iterative-deepening", search=method)
    solved(truth, search="astar", optimize="actions")
    if model_of(truth).metric is None:
        solved(truth, search="astar", optimize="cost")


def check_results(truth):
    """What the public function claims, where a metric to maximise has its own sign."""
    task = satplan.texts(truth.domain, truth.problem)
    due = truth.complete and not truth.improves_for_ever
    for options in {"optimize": "cost"}, {"solutions": 3}:
        limit = 30 if due and "optimize" in options else 0.3
        result = satplan.solve(task, jobs=1, time_limit=limit, **options)
        possible = ["solved"] + ["unsolvable"] * (truth.shortest_plan is None)
        assert result.status in possible + ["timeout", "gave_up"] * (limit < 1), result.reason
        for plan in (result.plan, *result.further_plans) if result.plan else ():
            check_plan(truth, plan)
        if plan := result.plan:
            values = {"steps": len(plan.steps), "actions": len(plan.actions)}
            values["cost"] = truth.sign * plan.cost
            assert all(values[name] <= truth.least(name) for name in result.optimal)
            assert "cost" in result.optimal or limit < 1
        assert "cost" not in (result.upper_bounds if truth.sign > 0 else result.lower_bounds)
        assert all(bound <= truth.least(name) for name, bound in result.lower_bounds.items())
        assert all(-bound <= truth.least(name) for name, bound in result.upper_bounds.items())


def check_validation(truth):
    """Walks that mostly take an action which can run, and plans with one action changed."""
    rng, model = Random(0), model_of(truth)
    for attempt in range(12):
        names = list(truth.shortest_plan or ())[: None if attempt % 2 else 0]
        state = truth.init
        for _ in range(0 if names else rng.randrange(7)):
            options = truth.successors(state)
            names.append(
                rng.choice(list(options) if options and rng.random() < 0.9 else truth.actions)
            )
            state = options.get(names[-1], [state])[0]
        if attempt > 1:
            names.insert(rng.randint(0, len(names)), rng.choice(truth.actions))
        findings = WrittenPlan(model, Source("plan", "\n".join(names)), linked=False).findings
        assert findings.valid == truth.is_plan(names), names
        assert not findings.valid or findings.cost == truth.cost(names), names


def scopes(truth, with_metric=False):
    """The whole ground task, and what pruning leaves of it."""
    grounding = ground(model_of(truth), with_metric)
    yield (scope := Scope(grounding, grounding.task))
    try:
        yield scope.pruned()
    except Unsolvable:
        assert truth.shortest_plan is None


def check_ground_task(truth):
    """It has the oracle's moves and goals, and the analyses hold in all of its states."""
    scope = next(scopes(truth, with_metric=True))
    simulator, names, numbers = scope.simulator, action_names(scope), scope.task.numbers
    rising = numbers and numbers.metric and never_falls(numbers.metric, scope.task, scope.bounds)
    for state, path in truth.paths.items():
        bits = simulator.run(simulator.init, map(names.index, path))
        moves = {name: simulator.apply(bits, action) for action, name in enumerate(names)}
        moves = {name: after for name, after in moves.items() if after is not None}
        assert moves.keys() == truth.successors(state).keys(), path
        assert satisfies(bits, simulator.goal) == truth.is_goal(state), path
        if numbers:
            values = numbers.with_products(simulator.values(bits))
            assert all(
                low <= v <= high for v, (low, high) in zip(values, scope.bounds, strict=True)
            )
            assert not numbers.exact or all(value.denominator == 1 for value in values), path
        if rising:
            assert all(simulator.metric(a) >= simulator.metric(bits) for a in moves.values()), path


def check_compiled_searches(truth):
    for scope in scopes(truth):
        names, costs = action_names(scope), np.ones(scope.task.action_count, np.int64)
        for kind, search in enumerate([gbfs(scope), bfws(scope), astar(scope, costs)]):
            try:
                for _ in range(1000 if truth.complete else 3):
                    report = next(search)
                    assert kind < 2 or report.cost <= truth.least("actions"), kind
            except Rounded:
                pass
            except StopIteration as end:
                if end.value is None:
                    assert truth.shortest_plan is None, kind
                else:
                    assert truth.is_plan([names[action] for action in end.value]), kind
                    assert kind < 2 or len(end.value) <= truth.least("actions"), kind
        plans = []
        with suppress(Rounded):
            if truth.complete and truth.shortest_plan is not None:
                least, _ = finished(rwastar(scope, costs, lambda: None, plans.append))
                assert least == truth.least("actions")
        assert all(truth.is_plan([names[action] for action in plan]) for plan in plans)


def check_label_correcting(truth):
    for scope in scopes(truth, with_metric=True):
        if (numbers := scope.task.numbers) and numbers.metric is not None:
            names, least, best = action_names(scope), truth.least("cost"), inf
            due = truth.complete and not truth.improves_for_ever
            with suppress(Rounded):
                for bound, plan, _, _ in islice(label_correcting(scope), 300 if due else 3):
                    if not isinstance(bound, float):
                        bound = Fraction(bound, numbers.metric_scale)
                    assert bound <= least
                    if plan is not None:
                        best = truth.sign * truth.cost([names[action] for action in plan])
                assert not due or best == least


def check_patterns(truth):
    """Random solutions can be run, and a known plan is among the solutions."""
    rng = Random(0)
    for scope in scopes(truth):
        if not scope.task.numbers:
            continue
        names, shared = action_names(scope), PatternTask(scope)
        with suppress(Rounded):
            for goal in [], scope.task.goal.tolist():
                pattern = [a for _ in range(2) for a in rng.sample(range(len(names)), len(names))]
                passes = _passes(shared, pattern, goal)
                passes.model.maximize(sum(rng.randint(-1, 3) * count for count in passes.counts))
                if (plan := _solution(passes)) is not None and scope.task.numbers.exact:
                    scope.simulator.run(scope.simulator.init, plan)
                    assert not goal or truth.is_plan([names[action] for action in plan]), plan
            if truth.shortest_plan and {*truth.shortest_plan} <= {*names}:
                _check_known_plan(shared, list(map(names.index, truth.shortest_plan)))


def _check_known_plan(shared, plan):
    runs = []
    for action in plan:
        if runs and runs[-1][0] == action and shared.rolls(action) and runs[-1][1] < 6:
            runs[-1][1] += 1
        else:
            runs.append([action, 1])
    passes = _passes(shared, [action for action, _ in runs], shared.task.goal.tolist())
    if passes._arithmetic.exact:
        for count, (_, times) in zip(passes.counts, runs, strict=True):
            passes.model.add(count == times)
        assert _solution(passes) == plan


def _passes(shared, pattern, goal):
    passes = PatternModel(shared, shared.scope.simulator.init, 6)
    passes.extend(pattern)
    passes.model.add_bool_and([passes.witness(literal) for literal in goal])
    return passes


def _solution(passes):
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_deterministic_time = 1, 0.1
    status = solver.solve(passes.model)
    assert status != cp_model.MODEL_INVALID, passes.model.validate()
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    pairs = zip(passes.actions, passes.counts, strict=True)
    return [action for action, count in pairs for _ in range(solver.value(count))]
