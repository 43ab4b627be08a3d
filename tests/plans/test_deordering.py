from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from satplan.model.formulas import Atom
from satplan.model.lifted import Use
from satplan.plans.deordering import Edge
from satplan.plans.replay import replay
from satplan.plans.schedule import best_net

LAMP = """
(:predicates (on) (read ?x))
(:action light :parameters (?x) :effect (on))
(:action douse :parameters (?x) :effect (not (on)))
(:action flicker :parameters (?x) :effect (and (not (on)) (on)))
(:action study :parameters (?x) :precondition (on) :effect (read ?x))
(:action sleep :parameters (?x) :precondition (not (on)) :effect (and))
"""
EVENING = "(:objects a b c d e) (:init) (:goal (and))"


def net_of(model, steps):
    return best_net(model, replay(model, steps), most_steps=0)


def ancestors(net, size):
    before = [set() for _ in range(size)]
    for source, target, *_ in net.edges:
        before[target] |= before[source] | {source}
    return before


def with_tools(model, tools, capacity):
    """The model in which the schema at each index of `tools` holds the tools listed there."""
    actions = tuple(
        action._replace(uses=tuple(Use(Atom("tool", (name,))) for name in tools.get(index, ())))
        for index, action in enumerate(model.actions)
    )
    return replace(model, actions=actions, capacities=((Atom("tool", ("?any",)), capacity),))


def test_the_order_is_that_of_the_pairs_that_may_not_share_a_step(walks):
    for walk in walks:
        net, size = net_of(walk.aimless, walk.steps), len(walk.names)
        before = ancestors(net, size)
        for early, late in combinations(range(size), 2):
            clash = not walk.task.may_share_step([walk.names[early], walk.names[late]])
            implied = any(early in before[between] for between in before[late])
            edges = [edge for edge in net.edges if edge[:2] == (early, late)]
            assert len(edges) == (clash and not implied), walk.task


def test_layers_are_legal_early_and_no_more_than_the_steps_given(walks):
    for walk in walks:
        net = net_of(walk.aimless, walk.steps)
        depth = {action: at for at, layer in enumerate(net.layers) for action in layer}
        assert sorted(depth) == list(range(len(walk.names)))
        assert len(net.layers) <= walk.step_count
        for layer in net.layers:
            assert walk.task.may_share_step([walk.names[action] for action in layer])
        for action, at in depth.items():
            assert at == max([depth[e.source] + 1 for e in net.edges if e.target == action] or [0])


def test_every_linearisation_applies_and_ends_in_the_same_state(walks):
    for walk in walks:
        before = ancestors(net_of(walk.aimless, walk.steps), len(walk.names))
        reached = {frozenset(): walk.task.init}
        prefixes = [frozenset()]
        for done in prefixes:
            for action, name in enumerate(walk.names):
                if action not in done and before[action] <= done:
                    state = walk.task.apply(reached[done], name)
                    if done | {action} not in reached:
                        prefixes.append(done | {action})
                    assert state is not None
                    assert reached.setdefault(done | {action}, state) == state
        assert reached[prefixes[-1]] == walk.states[-1]


def test_an_edge_enables_exactly_if_a_link_runs_along_it(walks):
    for walk in walks:
        net = net_of(walk.aimless, walk.steps)
        for source, target, reason, fact, *_ in net.edges:
            along = [link.fact for link in net.links if link[:2] == (source, target)]
            assert fact in along if reason == "enables" else not along


def test_unordered_actions_never_exceed_a_capacity_and_no_step_is_lost(planned):
    rng = Random(0)
    model, steps = planned(LAMP, EVENING, "light a", "study a", "douse a", "sleep a")
    for _ in range(100):
        capacity = rng.randint(1, 3)
        tools = {step.action: rng.sample("xyz", rng.randint(0, 2)) for step in steps}
        phases = [phase for phase in steps * 2 for _ in range(rng.randint(1, 3))]
        plan = [step for step in phases for _ in range(rng.randint(1, capacity))]
        net = net_of(with_tools(model, tools, capacity), plan)
        before = ancestors(net, len(plan))
        assert len(net.layers) <= len(phases)
        for tool in "xyz":
            users = [index for index, step in enumerate(plan) if tool in tools[step.action]]
            for at in range(len(users)):
                for crowd in combinations(users[at : at + 7], capacity + 1):
                    assert any(a in before[b] for a, b in combinations(crowd, 2))


@pytest.mark.parametrize(
    ("calls", "edges"),
    [
        (["light a", "light b"], []),
        (["douse a", "douse b"], []),
        (["light a", "douse a"], [(0, 1, "interferes", "(on)")]),
        (["flicker a", "flicker b"], [(0, 1, "interferes", "(on)")]),
        (
            ["light a", "study a", "douse a", "sleep a"],
            [
                (0, 1, "enables", "(on)"),
                (1, 2, "protects", "(on)"),
                (2, 3, "enables", "(not (on))"),
            ],
        ),
        (
            ["douse a", "light a", "study a"],
            [(0, 1, "protects", "(on)"), (1, 2, "enables", "(on)")],
        ),
        (
            ["light a", "light b", "study a"],
            [(0, 2, "enables", "(on)"), (1, 2, "interferes", "(on)")],
        ),
    ],
)
def test_edges_give_their_reasons(planned, calls, edges):
    assert [edge[:4] for edge in net_of(*planned(LAMP, EVENING, *calls)).edges] == edges


def test_links_outlive_the_reduction_and_reach_both_ends(planned):
    problem = "(:objects a b) (:init (read b)) (:goal (and (read a) (read b)))"
    model, steps = planned(LAMP, problem, "light a", "flicker a", "study a")
    net = net_of(model, steps)
    assert [edge[:2] for edge in net.edges] == [(0, 1), (1, 2)]
    assert list(net.links) == [
        (0, 2, "(on)"),
        (2, None, "(read a)"),
        (None, None, "(read b)"),
    ]


def test_a_resource_passes_from_one_user_to_the_next(planned):
    model, steps = planned(LAMP, EVENING, "light a", "light b", "light c")
    net = net_of(with_tools(model, {steps[0].action: ["match"]}, 2), steps)
    assert net.edges == (Edge(0, 2, "resource", "(tool match)"),)
    assert net.layers == ((0, 1), (2,))


def test_a_quantifier_over_a_vast_product_orders_only_what_is_written(planned):
    domain = """
    (:predicates (tied ?a ?b ?c ?d))
    (:action untie :parameters (?a) :effect (not (tied ?a ?a ?a ?a)))
    (:action sail :precondition (forall (?a ?b ?c ?d) (not (tied ?a ?b ?c ?d))) :effect (and))
    """
    objects = " ".join(f"o{number}" for number in range(1000))
    problem = f"(:objects {objects}) (:init (tied o7 o7 o7 o7)) (:goal (and))"
    net = net_of(*planned(domain, problem, "untie o7", "sail"))
    assert net.edges == (Edge(0, 1, "enables", "(not (tied o7 o7 o7 o7))"),)


def test_deleting_a_vast_product_orders_only_the_facts_that_others_touch(planned):
    domain = """
    (:predicates (tied ?a ?b ?c ?d))
    (:action tie :parameters (?a) :effect (tied ?a ?a ?a ?a))
    (:action cut :effect (forall (?a ?b ?c ?d) (not (tied ?a ?b ?c ?d))))
    """
    objects = " ".join(f"o{number}" for number in range(1000))
    problem = f"(:objects {objects}) (:init) (:goal (not (tied o7 o7 o7 o7)))"
    assert net_of(*planned(domain, problem, "tie o7", "cut", "cut")).layers == ((0,), (1, 2))
