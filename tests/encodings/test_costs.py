"""Huge and fractional costs in CP-SAT, which works in 64 bits."""

import random
from fractions import Fraction
from itertools import combinations

import pytest
from ortools.sat.python import cp_model

import satplan
from satplan.encodings.cpsat import sum_in_digits
from satplan.solvers.cpsat import cpsat_solver

HUGE = 10**21


def roads(direct, first, second):
    """The goal is one road away, or two."""
    actions = "".join(
        f"(:action {name} :precondition ({start})"
        f" :effect (and ({end}) (increase (total-cost) {cost})))"
        for name, start, end, cost in [
            ("direct", "a", "c", direct),
            ("first", "a", "b", first),
            ("second", "b", "c", second),
        ]
    )
    return satplan.texts(
        f"(define (domain d) (:predicates (a) (b) (c)) (:functions (total-cost)) {actions})",
        "(define (problem p) (:domain d) (:init (a)) (:goal (c)) (:metric minimize (total-cost)))",
    )


@pytest.mark.parametrize(
    ("costs", "least"),
    [(("0.5", "0.125", "0.25"), 0.375), ((7, 2, 3), 5), ((4 * HUGE, HUGE, 2 * HUGE), 3e21)],
)
def test_the_exported_objective_is_the_cost(costs, least, tmp_path):
    satplan.encode(roads(*costs), path := tmp_path / "model.txt", horizon=2, engine="cpsat")
    model, solver = cp_model.CpModel(), cpsat_solver(10)
    model.proto.parse_text_format(path.read_text())
    assert solver.solve(model) == cp_model.OPTIMAL
    assert solver.objective_value == least


@pytest.mark.parametrize("cost", [HUGE, 2**62, "0." + "3" * 30])
def test_costs_past_64_bits_are_refused_only_where_they_are_written(cost, tmp_path):
    task, path = roads(cost, 1, 1), tmp_path / "formula"
    with pytest.raises(satplan.InputError, match="too many digits"):
        satplan.encode(task, path, horizon=2, engine="cpsat")
    assert not path.exists()
    assert satplan.encode(task, path, horizon=2)["clauses"]


@pytest.mark.parametrize(
    "costs",
    [
        (2 * HUGE + 1, HUGE, HUGE),
        (2 * HUGE, HUGE, HUGE + 1),
        (2**63 - 1, 2**62, 2**62),
        ("1", "0." + "3" * 30, "0." + "6" * 30),
    ],
)
@pytest.mark.parametrize("horizon", [None, 2])
def test_cpsat_minimises_any_cost_exactly(costs, horizon):
    direct, first, second = map(Fraction, costs)
    result = satplan.solve(roads(*costs), engine="cpsat", optimize="cost", horizon=horizon)
    assert (result.plan.cost, result.reason) == (min(direct, first + second), None)
    assert "cost" in result.optimal + result.optimal_within_horizon


@pytest.mark.parametrize("seed", range(5))
def test_digits_carry(seed):
    chance = random.Random(seed)
    prices = [2**100 + chance.randrange(-(2**26), 2**26) for _ in range(8)]
    model, solver = cp_model.CpModel(), cpsat_solver(10)
    chosen = [model.new_bool_var("") for _ in prices]
    model.add(sum(chosen) == 3)
    for digit in sum_in_digits(model, chosen, prices):
        model.minimize(digit)
        assert solver.solve(model) == cp_model.OPTIMAL
        model.add(digit == solver.value(digit))
    paid = sum(price * solver.value(each) for price, each in zip(prices, chosen, strict=True))
    assert paid == min(map(sum, combinations(prices, 3)))
