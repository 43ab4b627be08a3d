from collections import Counter

import satplan
from oracle.durative import DurativeTask
from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context
from satplan.engines.interleaving import limited, until
from satplan.engines.temporal import temporal_plan
from satplan.model.request import Request

SEEDS = range(220)


def soonest(task):
    """The job that minimised the makespan, and whether it proved that there is no plan."""
    job = Context(Request(optimize="makespan"), lambda _: None)
    engines = temporal_plan(job, satplan.parse(*task.texts), 0)
    try:
        for _ in limited(until(lambda: job.ledger.answered, engines), 3_000_000):
            pass
    except Unsolvable:
        return job, True
    return job, job.ledger.refuted


def in_hundredths(schedule):
    rows = zip(schedule.actions, schedule.times, strict=True)
    return [(a.name[1:-1], int(100 * t.earliest), int(100 * a.duration)) for a, t in rows]


def test_plans_hold_and_proofs_are_true():
    seen = Counter()
    for seed in SEEDS:
        task = DurativeTask(seed, mutual=seed >= 100)
        job, refuted = soonest(task)
        if (least := task.least_makespan()) is None:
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
