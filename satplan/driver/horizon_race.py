"""Any plan for the whole task: several horizons at once, so that none waits for a hard one.

The horizon just below the shortest plan is the hardest to refute, and a somewhat longer one is
often easy to satisfy (Rintanen's algorithms B and C).
"""

from satplan.analysis.scope import Scope
from satplan.driver.deepening import Method, pursue
from satplan.driver.job import Engine, Job

GROWTH = 1.4
DECAY = 0.75
"""Each horizon gets this share of the work of the next shorter one."""
MAX_ALIVE = 6
MAX_LITERALS = 15_000_000
"""Over all live formulas: about 2.5 GB in the solver. The shortest horizon always runs."""


def race_horizons(job: Job, scope: Scope, method: Method) -> Engine:
    def attempt(horizon: int) -> Engine:
        job.announce(f"horizon {horizon}")
        model = method.model(scope)
        _, plan = yield from pursue(job, model, model.plan_within(horizon))
        if plan is not None:
            job.offer(scope, plan, method.engine)
            solved.append(horizon)

    solved: list[int] = []
    size = scope.task.size + 4 * scope.task.state_size
    alive: dict[int, Engine] = {}
    work: dict[int, float] = {}
    upcoming = max(scope.least_steps, 1)
    while not solved:
        debts = {h: work[h] / DECAY**place for place, h in enumerate(alive)}
        room = len(alive) < MAX_ALIVE and (sum(alive) + upcoming) * size < MAX_LITERALS
        # A new horizon starts once its share would pay for loading it.
        if not alive or (room and min(debts.values()) > upcoming * size / DECAY ** len(alive)):
            alive[upcoming], work[upcoming] = attempt(upcoming), 0.0
            upcoming = int(upcoming * GROWTH) + 1
            continue
        horizon = min(debts, key=debts.__getitem__)
        if (spent := next(alive[horizon], None)) is None:
            alive = {longer: engine for longer, engine in alive.items() if longer > horizon}
        else:
            work[horizon] += spent
            yield spent
