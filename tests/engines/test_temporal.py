from collections import Counter, deque

import satplan
from oracle.durative import DurativeTask
from satplan.engines.context import Context
from satplan.engines.interleaving import limited
from satplan.engines.portfolio import run
from satplan.model.request import Request

SEEDS = range(220)


def soonest(task, allowance):
    """The context in which the makespan was minimised, and whether it has no plan."""
    context = Context(satplan.parse(*task.texts), Request(optimize="makespan"))
    deque(limited(run(context), allowance), maxlen=0)
    return context, context.ledger.refuted


def in_hundredths(schedule):
    rows = zip(schedule.actions, schedule.times, strict=True)
    return [(a.name[1:-1], int(100 * t.earliest), int(100 * a.duration)) for a, t in rows]


def test_plans_hold_and_proofs_are_true():
    seen = Counter()
    for seed in SEEDS:
        task = DurativeTask(seed, mutual=seed >= 100)
        if not satplan.parse(*task.texts).temporal:
            continue
        least = task.least_makespan()
        job, refuted = soonest(task, 600_000)
        if least is not None and job.plan is None:
            job, refuted = soonest(task, 3_000_000)
        if least is None:
            assert job.plan is None, seed
            seen["refuted"] += refuted
            continue
        assert job.plan, seed
        assert task.admits(in_hundredths(job.plan.schedule)), seed
        assert job.ledger.lower.get("makespan", 0) <= least, seed
        edges = {(edge.source, edge.target, edge.joint) for edge in job.plan.net.edges}
        seen["overlapping"] += any(joint != "end-start" for *_, joint in edges)
        seen["coinciding"] += any(
            (b, a, "start-start") in edges for a, b, j in edges if j[0] == "s"
        )
        seen["optimal"] += job.ledger.meets(job.ledger.lower, "makespan")
    assert min(seen[kind] for kind in ("refuted", "overlapping", "coinciding", "optimal")) >= 5, (
        seen
    )
