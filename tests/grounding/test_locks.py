"""The rule for a parallel step, as grounding, the net and the oracle each work it out."""

from itertools import combinations

import pytest

import satplan
from oracle import random_task
from satplan.semantics.interference import contested, fact_accesses
from tasks import action_names, whole_scope

JOBS = """(define (domain jobs)
  (:predicates (before ?a ?b) (done ?j) (active ?j) (earlier ?a ?b) (ready ?j) (awaits ?j ?p)
               (clear ?j))
  (:derived (earlier ?a ?b)
    (or (before ?a ?b) (exists (?c) (and (before ?a ?c) (earlier ?c ?b)))))
  (:derived (ready ?j) (forall (?p) (imply (before ?p ?j) (done ?p))))
  (:derived (awaits ?j ?p) (and (before ?p ?j) (active ?p)))
  (:derived (clear ?j) (forall (?p) (imply (before ?p ?j) (and (done ?p) (clear ?p)))))
  (:action drop :parameters (?j) :precondition (done ?j) :effect (not (active ?j)))
  (:action work :parameters (?j) :precondition {} :effect (done ?j)))"""
TWO_CHAINS = """(define (problem p) (:domain jobs) (:objects a b c x y z)
  (:init (before a b) (before b c) (before x y) (before y z)
         (active a) (active b) (active x) (active y))
  (:goal (and (done a) (done b) (done c) (done x) (done y) (done z))))"""


def apart(locks, one, other):
    reads, adds, deletes = ([set(rows[a].tolist()) for a in (one, other)] for rows in locks[:3])
    return any((adds[a] | deletes[a]) & reads[1 - a] or adds[a] & deletes[1 - a] for a in (0, 1))


@pytest.mark.parametrize("seed", range(100))
def test_all_three_agree_on_who_may_share_a_step(seed):
    truth = random_task(seed, lifted=True)
    scope = whole_scope(truth.domain, truth.problem)
    names, accesses = action_names(scope), fact_accesses(scope.grounding.model, scope.steps)
    for one, other in combinations(range(len(names)), 2):
        expected = not truth.may_share_step([names[one], names[other]])
        assert apart(scope.locks, one, other) == expected
        assert bool(contested(accesses[one], accesses[other])) == expected


@pytest.mark.parametrize(
    "precedence",
    [
        "(forall (?p) (imply (before ?p ?j) (done ?p)))",
        "(not (exists (?p) (and (not (done ?p)) (before ?p ?j))))",
        "(forall (?p) (imply (earlier ?p ?j) (done ?p)))",
        "(forall (?p) (imply (awaits ?j ?p) (done ?p)))",
        "(or (forall (?p) (not (before ?p ?j))) (exists (?p) (and (done ?p) (before ?p ?j))))",
        "(ready ?j)",
        "(clear ?j)",
    ],
)
def test_jobs_wait_only_for_their_real_predecessors(precedence):
    result = satplan.solve(satplan.texts(JOBS.format(precedence), TWO_CHAINS), optimize="steps")
    assert (len(result.plan.steps), "steps" in result.optimal) == (3, True)
