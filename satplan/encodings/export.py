"""Writes the formula for one horizon: DIMACS with a variable map, or a CP-SAT model."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import gcd
from pathlib import Path
from typing import TextIO

from satplan.analysis.scope import MUTEX_WORK_FOR_A_PROOF, Scope, Unsolvable
from satplan.encodings.catalogue import STEP_ENCODINGS
from satplan.encodings.clauses import TRUE
from satplan.encodings.unrolling import Unrolling
from satplan.grounding.numbers import Rounded
from satplan.grounding.rows import NONE
from satplan.model.lifted import Model
from satplan.model.request import EncodingName
from satplan.model.source import InputError

MAX_LITERALS = 500_000_000
"""The task's size times the horizon. A formula this large takes some ten gigabytes as text."""
OBJECTIVE_BITS = 62
"""CP-SAT rejects a model whose objective could need more."""


def write_dimacs(
    model: Model, horizon: int, encoding: EncodingName, file: TextIO
) -> dict[str, int]:
    scope = _scope(model, horizon)
    if scope.task.numbers:
        model.refuse("numbers", "a SAT formula", "`--engine cpsat` writes a model that can")
    unrolling = Unrolling(scope, STEP_ENCODINGS[encoding](scope))
    for _ in range(horizon):
        unrolling.extend()
    unrolling.clauses.add(unrolling.goal(horizon))
    blocks, ragged = unrolling.clauses.parts()
    variables = unrolling.clauses.variable_count
    count = sum(block.shape[1] for block in blocks) + sum(map(len, ragged))
    file.write(f"c {encoding} encoding, horizon {horizon}\nc {TRUE} true\n")
    file.writelines(_variable_map(scope, unrolling))
    file.write(f"p cnf {variables} {count}\n")
    for block in blocks:
        line = "%d " * len(block) + "0\n"
        file.writelines(line % clause for clause in zip(*(c.data for c in block), strict=True))
    for rows in ragged:
        file.writelines(" ".join(map(str, (*clause, "0\n"))) for clause in rows.lists())
    return {"variables": variables, "clauses": count}


def write_cpsat(model: Model, horizon: int, path: Path) -> dict[str, int]:
    """As text if the file's name ends in `txt`, and otherwise as a binary protocol buffer."""
    from ortools.sat.python.cp_model import LinearExpr

    from satplan.encodings.cpsat import HorizonModel

    scope = _scope(model, horizon, with_metric=True)
    exact = False
    with suppress(Rounded):
        horizons = HorizonModel(scope)
        metric, finished = horizons.metric(horizon), horizons.finished(horizon, NONE)
        exact = horizons.exact
    if not exact:
        message = "the numbers do not fit the whole, 64-bit numbers of a CP-SAT model"
        raise InputError.saying(message, "`satplan solve` takes them as they are")
    sign = -1 if model.maximizes else 1
    if metric and scope.task.numbers:
        finished.minimize(*metric)
        finished.proto.objective.scaling_factor = sign / scope.task.numbers.metric_scale
    elif model.general_cost:
        variables, prices = horizons.priced(horizon, scope.task.costs)
        unit = 1 if sum(prices) < 2**OBJECTIVE_BITS else gcd(*prices)
        if sum(prices) // unit >= 2**OBJECTIVE_BITS:
            message = "the costs have too many digits for the 64-bit objective of a CP-SAT model"
            raise InputError.saying(message, "round them; `satplan solve` takes them as they are")
        finished.minimize(LinearExpr.weighted_sum(variables, [price // unit for price in prices]))
        scale = Fraction(unit, scope.grounding.cost_scale)
        finished.proto.objective.scaling_factor = sign * float(scale)
        finished.proto.objective.offset = float(model.base_cost / scale)
    names = list(map(scope.grounding.model.show_step, scope.steps))
    for time, step in enumerate(horizons.counts):
        for action, variable in step.items():
            finished.proto.variables[variable.index].name = f"{names[action]}@{time}"
    if not finished.export_to_file(str(path)):
        raise OSError("CP-SAT could not write its model")
    proto = finished.proto
    return {"variables": len(proto.variables), "constraints": len(proto.constraints)}


def _scope(model: Model, horizon: int, with_metric: bool = False) -> Scope:
    scope = Scope.of(model, with_metric)
    # An unsolvable task has a formula too.
    with suppress(Unsolvable):
        scope = scope.pruned()
        if not scope.task.numbers:
            scope = scope.with_mutexes(MUTEX_WORK_FOR_A_PROOF)
    if (size := scope.task.size * horizon) > MAX_LITERALS:
        message = f"the formula would have over {size:,} literals; the limit is {MAX_LITERALS:,}"
        raise InputError.saying(message, "use a shorter horizon")
    return scope


def _variable_map(scope: Scope, unrolling: Unrolling) -> Iterator[str]:
    """Within a step, actions are listed in an order in which they can run."""
    model = scope.grounding.model
    actions = list(map(model.show_step, scope.steps))
    order = unrolling.step.order.tolist()
    for time, state in enumerate(unrolling.states):
        for variable, fact in zip(state.tolist(), scope.atoms, strict=True):
            if variable > TRUE and fact is not None:
                yield f"c {variable} fact {time} {model.show(fact)}\n"
        for step in unrolling.actions[time : time + 1]:
            for action, variable in zip(order, step[order].tolist(), strict=True):
                if variable > TRUE:
                    yield f"c {variable} action {time} {actions[action]}\n"
