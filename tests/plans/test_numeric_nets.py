"""Nets, re-orderings and fixes of plans with numbers, against every order of their actions."""

from functools import cache
from itertools import permutations
from random import Random

import pytest

import satplan
from oracle.numeric import NumericTask
from oracle.numeric_generator import random_numeric_task
from satplan.api.nets import reordered
from satplan.api.validating import fixes
from satplan.model.source import Source
from satplan.render.nets import plan_lines

SEEDS = range(25)


def ledger(seed):
    """Increases and linear bounds alone, for which a re-ordering is proven shortest."""
    rng, actions = Random(seed), []
    for number in range(6):
        one, other = rng.sample(["(x)", "(y)", "(z)"], 2)
        side = rng.choice([one, f"(- {one} (* 0.5 {other}))"])
        bound = f"({rng.choice(['<', '<=', '=', '>=', '>'])} {side} {rng.choice([-1, 0, 0.5, 1])})"
        needs = rng.choice(["(and)", bound, bound, f"(not {bound})"])
        effect = f"(increase {rng.choice([one, other])} {rng.choice([-1, -0.5, 1, 2])})"
        actions.append(f"(:action a{number} :parameters () :precondition {needs} :effect {effect})")
    return NumericTask(
        f"(define (domain d) (:functions (x) (y) (z)) {' '.join(actions)})",
        "(define (problem p) (:domain d) (:init (= (x) 0) (= (y) 0) (= (z) 1)) (:goal (and))"
        " (:metric maximize (* (x) (y))))",
    )


def mixed(seed):
    """Any feature. The metric reads `total-cost`, whose effects would otherwise be dropped."""
    task = random_numeric_task(seed)
    *_, metric = task.problem[:-2].partition("imize ")
    metric = f"(:metric minimize (+ (total-cost) {metric or 0}))"
    return NumericTask(task.domain, f"{task.problem.split('(:goal')[0]} (:goal (and)) {metric})")


@cache
def walks(kind):
    """Each task with its model, and a random plan of up to five actions."""
    found = []
    for seed in SEEDS:
        rng, task = Random(seed), kind(seed)
        names, state = [], task.init
        while len(names) < 5 and (choices := task.successors(state)):
            names.append(rng.choice(sorted(choices)))
            state = choices[names[-1]][0]
        if names and task.is_plan(names):
            found.append((task, satplan.parse(task.domain, task.problem), names))
    return found


def states_along(task, names):
    states = [task.init]
    for name in names:
        states.append(task.successors(states[-1])[name][0])
    return states


def step_count(task, names):
    depths = []
    for name in names:
        before = zip(names, depths, strict=False)
        rivals = [depth for other, depth in before if not task.may_share_step([other, name])]
        depths.append(max(rivals, default=0) + 1)
    return max(depths)


KINDS = pytest.mark.parametrize("kind", [ledger, mixed])


@KINDS
def test_every_linearisation_of_a_net_is_valid_and_keeps_the_metric(kind):
    for task, model, names in walks(kind):
        net, cost = satplan.net(model, names), task.cost(names)
        assert satplan.validate(model, names).findings.cost == cost
        assert len(net.layers) == step_count(task, names)
        orders = [*net.edges, *(link for link in net.links if None not in link[:2])]
        for order in permutations(range(len(names))):
            kept = [order.index(source) < order.index(target) for source, target, *_ in orders]
            if all(kept[: len(net.edges)]):
                assert all(kept) and task.cost([names[at] for at in order]) == cost


@KINDS
def test_a_level_is_the_value_after_the_actions_that_have_ended(kind):
    for task, model, names in walks(kind):
        net = satplan.net(model, names)
        for level in (level for level in net.levels if level.term != "(total-cost)"):
            for time, value, _ in net.course(level):
                ended = [names[at] for at in net.by_start if net.times[at].finish <= time]
                values = dict(states_along(task, ended)[-1].values)
                assert values[tuple(level.term.strip("()").split())] == value


@KINDS
def test_a_reordering_keeps_the_metric_and_is_as_short_as_it_claims(kind):
    for task, model, names in walks(kind):
        *_, net = reordered(Source("plan", "\n".join(names)), model)
        assert task.cost([action.name for action in net.actions]) == task.cost(names)
        assert net.effort.proof in ("shortest", *["shortest_with_same_support"] * (kind is mixed))
        if net.effort.proof == "shortest":
            valid = filter(task.is_plan, permutations(names))
            assert len(net.layers) == min(step_count(task, order) for order in valid)


@KINDS
def test_a_step_is_fixed_just_if_some_order_of_it_holds(kind):
    for seed, (task, model, names) in enumerate(walks(kind)):
        rng = Random(seed)
        # A goal that only some orders reach, as assignments end in different values.
        ends = states_along(task, names)[-1].values
        goal = [f"(= (* {n.denominator} ({' '.join(t)})) {n.numerator})" for t, n in sorted(ends)]
        problem = task.problem.replace("(:goal (and))", f"(:goal (and {' '.join(goal)}))")
        task, model = NumericTask(task.domain, problem), satplan.parse(task.domain, problem)
        step = rng.sample(names, len(names) - seed % 2) or names
        lines = [f"0: {name}" for name in step]
        legal = task.is_plan(step) and task.may_share_step(step)
        assert satplan.validate(model, lines).findings.valid == legal
        *_, net = fixes(Source("plan", "\n".join(lines)), model)
        assert (net != "impossible") == any(map(task.is_plan, permutations(step)))
        if net != "impossible":
            assert satplan.validate(model, plan_lines(net, timed=False)).status == "valid"
