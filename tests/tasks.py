"""Tasks that several test modules use."""

from pathlib import Path

import pytest

import satplan
from satplan.analysis.scope import Scope
from satplan.grounding.grounder import ground

ROOT = Path(__file__).resolve().parents[1]
IPC = ROOT.parent / "shared" / "ipc"
FLASHLIGHT = ROOT / "domains" / "flashlight" / "flashlight.pl"
LOGISTICS = [ROOT / "domains" / "logistics" / name for name in ("domain.pddl", "problem.pddl")]

needs_ipc = pytest.mark.skipif(not IPC.is_dir(), reason="the competition tasks are not here")


def whole_scope(*texts):
    """Grounded, with nothing pruned."""
    grounding = ground(satplan.parse(*texts))
    return Scope(grounding, grounding.task)


def action_names(scope):
    grounding = scope.grounding
    return [grounding.model.show_step(grounding.step(o)) for o in scope.task.action_origins]


def fact_names(scope):
    """Of the facts of the state."""
    grounding, task = scope.grounding, scope.task
    return [grounding.model.show(grounding.fact(o)) for o in task.fact_origins[: task.state_size]]


def cups(count):
    """Each move turns two cups, so an odd number of them never all face up."""
    names = [f"c{number}" for number in range(count)]
    domain = """(define (domain cups) (:predicates (up ?c))
      (:action turn :parameters (?a ?b) :precondition (not (= ?a ?b))
        :effect (and (when (up ?a) (not (up ?a))) (when (not (up ?a)) (up ?a))
                     (when (up ?b) (not (up ?b))) (when (not (up ?b)) (up ?b)))))"""
    goal = " ".join(f"(up {name})" for name in names)
    return domain, (
        f"(define (problem p) (:domain cups) (:objects {' '.join(names)}) (:init)"
        f" (:goal (and {goal})))"
    )
