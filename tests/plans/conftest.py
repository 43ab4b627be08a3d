from dataclasses import replace
from random import Random
from typing import NamedTuple

import pytest

from oracle import RandomTask, random_task
from satplan.model.formulas import TRUE
from satplan.model.lifted import Model, Step
from satplan.model.source import Source
from satplan.readers import read_model


def _read(domain, problem):
    return read_model([Source("domain.pddl", domain), Source("problem.pddl", problem)])


def _steps(model, calls):
    schemas = {action.call.name: index for index, action in enumerate(model.actions)}
    words = [call.strip("()").split() for call in calls]
    return [Step(schemas[name], tuple(objects)) for name, *objects in words]


class Walk(NamedTuple):
    """Random legal steps in a random task. `aimless` is its model without the goal."""

    task: RandomTask
    model: Model
    aimless: Model
    step_count: int
    names: list
    steps: list
    states: list


def _walk(seed):
    rng = Random(seed)
    task = random_task(seed, lifted=seed % 3 > 0)
    model = _read(task.domain, task.problem)
    names, states, step_count = [], [task.init], rng.randint(1, 6)
    for _ in range(step_count):
        choices = [sorted(step) for step in task.steps(states[-1]) if 0 < len(step) <= 3]
        step = rng.choice(choices or [[]])
        for name in rng.sample(step, len(step)):
            names.append(name)
            states.append(task.apply(states[-1], name))
    aimless = replace(model, goal=TRUE)
    return Walk(task, model, aimless, step_count, names, _steps(model, names), states)


@pytest.fixture(scope="session")
def walks():
    return [_walk(seed) for seed in range(150)]


@pytest.fixture
def steps_of():
    return _steps


@pytest.fixture
def planned():
    """A model and a plan, from the insides of a domain and of a problem."""

    def build(domain, problem, *calls):
        model = _read(
            f"(define (domain d) (:requirements :adl :derived-predicates :action-costs) {domain})",
            f"(define (problem p) (:domain d) {problem})",
        )
        return model, _steps(model, calls)

    return build
