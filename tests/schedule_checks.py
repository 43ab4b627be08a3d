"""Holds what satplan says of a task with time or constraints against what the oracle finds."""

from collections import Counter, deque
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf
from random import Random

import satplan
from oracle.schedule_generator import random_plans
from oracle.schedules import ScheduleTask, in_turn, plan_text
from satplan.engines.context import Context
from satplan.engines.interleaving import limited
from satplan.engines.portfolio import run
from satplan.model.request import Request
from satplan.model.source import Source
from satplan.plans.plan import checked_net
from satplan.plans.validation import WrittenPlan

AMPLE, BRIEF = 5_000_000, 800_000
"""Microseconds of counted work: until a plan that is due, and for whatever else may come."""


def solved(truth, **options):
    """Checks the plan and every claim, and that a plan comes if the oracle has one."""
    context = Context(satplan.parse(*truth.texts), Request(**options))
    ledger, due = context.ledger, truth.least("makespan") < inf
    for _ in limited(work := run(context), AMPLE if due else 0):
        if context.plan:
            break
    deque(limited(work, BRIEF), maxlen=0)
    assert not ledger.contradiction, ledger.contradiction
    if plan := context.plan:
        check_plan(truth, plan)
    if ledger.verdict:
        assert ledger.verdict.status in ("unsolvable", "gave_up"), ledger.verdict
        assert ledger.verdict.status == "gave_up" or not due, "a false proof"
    for measure in "makespan", "cost":
        if measure in ledger.lower and (truth.temporal or measure == "cost"):
            assert ledger.lower[measure] <= truth.least(measure), f"a false bound on the {measure}"
    assert plan or not due, "no plan"
    return context


def check_result(truth, measure):
    """What the public function claims, where a metric to maximise has its own sign."""
    result = satplan.solve(satplan.texts(*truth.texts), optimize=measure, jobs=1, time_limit=1)
    possible = ["solved", "timeout", "gave_up"] + ["unsolvable"] * (truth.least("makespan") == inf)
    assert result.status in possible, f"{result.status}: {result.reason}"
    measures = {"cost", "makespan"} if truth.temporal else {"cost"}
    if plan := result.plan:
        check_plan(truth, plan)
        values = {"cost": truth.sign * plan.cost, "makespan": plan.schedule.makespan}
        for name in measures.intersection(result.optimal):
            assert values[name] <= truth.least(name), f"a false optimum of the {name}"
    assert "cost" not in (result.upper_bounds if truth.sign > 0 else result.lower_bounds)
    for sign, bounds in (1, result.lower_bounds), (-1, result.upper_bounds):
        for name in measures.intersection(bounds):
            assert sign * bounds[name] <= truth.least(name), f"a false bound on the {name}"


def check_plan(truth, plan):
    """As it is timed or, without time, in several orders that its steps allow."""
    if truth.temporal:
        pairs = zip(plan.schedule.actions, plan.schedule.times, strict=True)
        runs = [
            [
                (one.name, times.earliest, one.duration if truth.is_durative(one.name) else None)
                for one, times in pairs
            ]
        ]
    else:
        rng = Random(0)
        runs = [in_turn(plan.actions)] + [
            in_turn(name for step in plan.steps for name in rng.sample(step, len(step)))
            for _ in range(4)
        ]
    for rows in runs:
        verdict = truth.judge(rows)
        assert verdict, f"an invalid plan\n{plan_text(rows)}"
        # Another order may meet a preference that the plan's own does not.
        if rows is runs[0] or not Counter(verdict.violated) < Counter(plan.violations or {}):
            _check_measures(verdict, plan, rows)
        assert not truth.temporal or plan.schedule.makespan == verdict.makespan


def check_net(truth, plan, tries=6):
    """At random times or in random orders that its net allows, a plan keeps what it meets."""
    rng, net = Random(0), plan.schedule
    for _ in range(tries):
        later = [
            one._replace(release=one.release + Fraction(rng.choice([0, 0, 1, 99, 100, 350]), 100))
            for one in net.actions
        ]
        starts = [times.earliest for times in replace(net, actions=tuple(later)).times]
        timed = sorted(zip(starts, range(len(starts)), later, strict=True))
        if any(one.deadline is not None and start > one.deadline for start, _, one in timed):
            continue
        rows = in_turn(one.name for _, _, one in timed)
        if truth.temporal:
            rows = [
                (one.name, start, one.duration if truth.is_durative(one.name) else None)
                for start, _, one in timed
            ]
        verdict = truth.judge(rows)
        assert verdict, f"the net allows an invalid plan\n{plan_text(rows)}"
        assert Counter(verdict.violated) <= Counter(plan.violations), plan_text(rows)


def check_nets_of_written_plans(truth, count=10):
    model = satplan.parse(*truth.texts)
    for rows in random_plans(truth, Random(1), count):
        if verdict := truth.judge(rows):
            text = plan_text(rows) if truth.temporal else "\n".join(name for name, _, _ in rows)
            with suppress(satplan.InputError):
                plan = checked_net(model, WrittenPlan(model, Source("plan", text)).net(), "given")
                assert Counter(plan.violations) <= Counter(verdict.violated), text
                check_net(truth, plan)


def check_validation(truth, count=10):
    """As with VAL, a duration may pass a bound by a hundredth."""
    model, (domain, problem) = satplan.parse(*truth.texts), truth.texts
    for bound, sign in ("<=", "-"), (">=", "+"):
        domain = domain.replace(f"({bound} ?duration", f"({bound} ({sign} ?duration 0.01)")
    lenient = ScheduleTask(domain, problem)
    for rows in random_plans(truth, Random(0), count):
        text = plan_text(rows) if truth.temporal else "\n".join(name for name, _, _ in rows)
        findings = WrittenPlan(model, Source("plan", text), linked=False).findings
        verdict = lenient.judge(rows)
        assert findings.valid == bool(verdict), f"valid is {findings.valid}\n{text}"
        if verdict:
            _check_measures(verdict, findings, rows)


def _check_measures(verdict, found, rows):
    assert found.cost == verdict.cost, f"a wrong cost\n{found.cost}\n{plan_text(rows)}"
    assert (found.violations or {}) == Counter(verdict.violated), plan_text(rows)
