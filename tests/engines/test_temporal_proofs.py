"""No proof may deny a plan that is known to be valid."""

from collections import Counter, deque
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from random import Random

import pytest

import satplan
from satplan.engines.context import Context
from satplan.engines.interleaving import limited, until
from satplan.engines.temporal import refute
from satplan.engines.temporal_search import exhaust
from satplan.model.formulas import TRUE, And, Atom, Not
from satplan.model.lifted import Step
from satplan.model.request import Request
from satplan.plans.replay import InvalidPlan
from satplan.plans.simulation import Simulation, TimedStep
from satplan.semantics.concurrency import lapses
from satplan.semantics.snap import GAP, GAP_TIME, SnapActions
from satplan.temporal.astar import TemporalAStar
from satplan.temporal.estimates import MakespanEstimate
from satplan.temporal.snap_task import SnapTask
from satplan.temporal.state_space import SnapStateSpace

SEEDS = range(30)
FACTS = [Atom("r"), *(Atom(name, (thing,)) for name in "pq" for thing in "ab")]
TOKENS = [Atom(f"new{number}", (thing,)) for number in range(3) for thing in "ab"]
LENGTHS = {"a": 2, "b": 0}


def task(actions, init, goal):
    predicates = "(p) (q) (open) (inside) (done) (late)"
    return satplan.texts(
        f"(define (domain d) (:predicates {predicates}) (:functions (size)) {actions})",
        f"(define (problem p) (:domain d) (:objects a) (:init {init}) (:goal {goal}))",
    )


def lasting(name, duration, condition, effect):
    return f"""(:durative-action {name} :parameters () :duration {duration}
      :condition (and {condition}) :effect (and {effect}))"""


def assert_not_refuted(texts, plan):
    """The plan has a net, and `solve` finds one that ends no later."""
    makespan = satplan.validate(texts, plan).findings.makespan
    assert satplan.net(texts, plan).makespan <= makespan
    result = satplan.solve(texts, optimize="makespan", time_limit=60, jobs=1)
    assert result.plan.schedule.makespan <= makespan


def test_two_events_may_have_to_coincide_to_spare_an_invariant():
    alike = "(over all (or (and (p) (q)) (and (not (p)) (not (q)))))"
    lends = "(at start (inside)) (at end (not (inside))) (at end (done))"
    actions = lasting("watch", "(= ?duration 2)", f"{alike} (at start (not (inside)))", lends)
    actions += "(:action one :precondition (inside) :effect (p))"
    actions += "(:action other :precondition (inside) :effect (q))"
    assert_not_refuted(
        task(actions, "", "(and (p) (q))"), ["0: (watch) [2]", "1: (one)", "1: (other)"]
    )


@pytest.mark.parametrize(
    "duration", ["(= ?duration 0)", "(= ?duration (size))", "(<= ?duration 1)"]
)
def test_an_action_that_takes_no_time_needs_no_invariant(duration):
    action = lasting("blink", duration, "(over all (p))", "(at end (done))")
    texts = task(action, "(= (size) 0)", "(done)")
    assert_not_refuted(texts, ["0: (blink) [0]"])
    assert not satplan.explain(texts).unreachable_goals


def test_an_action_that_takes_time_does():
    action = lasting("blink", "(= ?duration (size))", "(over all (p))", "(at end (done))")
    assert satplan.solve(task(action, "(= (size) 1)", "(done)")).status == "unsolvable"


def test_an_invariant_over_all_objects_still_allows_a_proof():
    never = "(over all (forall (?x) (or (not (= ?x ?x)) (not (p)))))"
    lends = "(at start (not (open))) (at start (inside)) (at end (not (inside)))"
    actions = lasting("watch", "(= ?duration 2)", f"{never} (at start (open))", lends)
    actions += "(:action spoil :precondition (inside) :effect (p))"
    actions += "(:action mend :precondition (p) :effect (and (not (p)) (done)))"
    assert satplan.solve(task(actions, "(open)", "(done)"), time_limit=60).status == "unsolvable"


def test_an_end_that_deletes_a_fact_and_may_add_it_again_need_not_wait():
    renews = "(at end (not (p))) (at end (when (q) (p)))"
    lends = "(at start (not (open))) (at start (inside)) (at end (not (inside)))"
    actions = lasting("short", "(= ?duration 1)", "(at start (open))", f"{lends} {renews}")
    actions += lasting(
        "long",
        "(= ?duration 5)",
        "(at start (inside)) (at start (not (late))) (over all (p))",
        "(at start (late)) (at end (done))",
    )
    actions += "(:action prepare :effect (q))"
    texts = task(actions, "(open) (p)", "(done)")
    assert_not_refuted(texts, ["0: (prepare)", "0: (short) [1]", "0.5: (long) [5]"])


def literal(rng, terms, names="ppqqr"):
    name = rng.choice(names)
    atom = f"({name})" if name in "rd" else f"({name} {rng.choice(terms)})"
    return atom if rng.random() < 0.6 else f"(not {atom})"


def condition(rng, terms):
    simple, bound = literal(rng, terms, "ppqqrd"), literal(rng, ["?z"], "pq")
    intricate = [f"(or {simple} {literal(rng, terms)})", f"(not (= {terms[0]} {terms[1]}))"]
    intricate += [f"({quantifier} (?z) {bound})" for quantifier in ("exists", "forall")]
    return rng.choice([simple] * 4 + intricate + ["(and)"] * 6)


def effect(rng, terms):
    simple, guarded = literal(rng, terms), f"(when {literal(rng, terms)} {literal(rng, terms)})"
    return rng.choice([simple] * 4 + [guarded, f"(forall (?z) {literal(rng, ['?z'], 'pq')})"])


def lifted_task(rng):
    """Each action runs once for its first object, or at will; and none starts after a deadline."""
    actions, terms = [], ["?x", "?y"]
    for number in range(3):
        least = rng.choice(["1", "2", "3", "(size ?x)"])
        once = rng.random() < 0.7
        needs = [f"({time} {condition(rng, terms)})" for time in ("at start", "over all", "at end")]
        gives = [f"(at {time} {effect(rng, terms)})" for time in ("start", "end", "end")]
        actions.append(f"""(:durative-action a{number} :parameters (?x ?y)
          :duration ({rng.choice(["=", "=", ">="])} ?duration {least})
          :condition (and (at start (open)) (at start (new{number} ?x)) {" ".join(needs)})
          :effect (and {f"(at start (not (new{number} ?x)))" * once} {" ".join(gives)}))""")
    init = [f"({' '.join((name, *args))})" for name, args in FACTS if rng.random() < 0.5]
    init += [f"(new{number} {thing})" for number in range(3) for thing in "ab"]
    init += [f"(= (size {thing}) {length})" for thing, length in LENGTHS.items()]
    return satplan.parse(
        f"""(define (domain d) (:functions (size ?x))
          (:predicates (p ?x) (q ?x) (r) (d) (open) (new0 ?x) (new1 ?x) (new2 ?x))
          (:derived (d) (exists (?z) (and (p ?z) (not (q ?z))))) {" ".join(actions)})""",
        f"""(define (problem p) (:domain d) (:objects a b) (:goal (r))
          (:init (open) (at 2.5 (not (open))) {" ".join(init)}))""",
    )


def holds(model, plan, goal):
    try:
        Simulation(replace(model, goal=goal), plan).checked()
    except InvalidPlan:
        return False
    return True


def random_plan(rng, model, spaced):
    """With `spaced`, no two events are close, so every optimum must cover the plan."""
    plan = []
    for turn in range(12):
        step = Step(rng.randrange(3), (rng.choice("ab"), rng.choice("ab")))
        start = rng.randrange(3) + spaced * Fraction(turn, 50)
        length = Simulation(model, [TimedStep(step, start, start)]).bounds[0].least
        longer = [*plan, TimedStep(step, start, length)]
        if (length or not spaced) and holds(model, longer, TRUE):
            plan = longer
    return plan


def witnessed(seed, spaced):
    """A task whose goal is what a random plan brings about, and that plan."""
    rng = Random(seed)
    model = lifted_task(rng)
    plan, asked = random_plan(rng, model, spaced), FACTS + TOKENS * (seed % 2)
    goal = And(tuple(fact if holds(model, plan, fact) else Not(fact) for fact in asked))
    return replace(model, goal=goal), plan


def test_what_a_plan_of_a_lifted_task_reaches_is_never_called_unsolvable():
    cases = [witnessed(seed, spaced=False) for seed in SEEDS]
    assert sum(len(plan) > 1 for _, plan in cases) >= 10
    for seed, (model, _) in enumerate(cases):
        job = Context(model, Request())
        for proof in refute(job), exhaust(job):
            deque(limited(until(lambda job=job: job.plan, proof), 110_000), maxlen=0)
        assert not job.ledger.refuted, seed


def test_the_search_for_the_soonest_plan_misses_none_of_a_lifted_task():
    seen = Counter()
    for seed in SEEDS:
        model, plan = witnessed(seed, spaced=True)
        end = max((start + length for _, start, length in plan), default=0)
        space = SnapStateSpace(
            SnapTask(SnapActions(model), frozenset(range(3)), lapses(model)), GAP, True, 2, True
        )
        sooner = TemporalAStar(space, MakespanEstimate(space), lambda end=end: end + GAP_TIME)
        seen["solved"] += any(islice(sooner, 200)) and len(plan) > 1
        assert sooner.bound <= end, seed
    assert seen["solved"] >= 5, seen
