"""The ways to put a bounded-horizon question, by name."""

import os
from functools import cache

from satplan.analysis.scope import Scope
from satplan.driver.deepening import Method
from satplan.driver.job import Job
from satplan.encodings.catalogue import STEP_ENCODINGS
from satplan.encodings.unrolling import Unrolling
from satplan.grounding.rows import NONE, Ints
from satplan.model.request import EncodingName
from satplan.solvers.horizons import Horizons
from satplan.solvers.sat_horizons import SatHorizons


def sat_method(job: Job, encoding: EncodingName) -> Method:
    from satplan.encodings.chained import chained_step
    step = cache(STEP_ENCODINGS.get(encoding) or chained_step)

    def model(scope: Scope) -> Horizons:
        # The ∃-step order is not symmetric, and neither is a part of the task.
        symmetric = scope is job.scope and encoding in ("forall", "sequential") and os.environ.get("SYM") != "0"
        return SatHorizons(Unrolling(scope, step(scope), scope.swaps if symmetric else None))

    return Method("sat", model, refutes_steps=encoding != "sequential")


def cpsat_method(job: Job) -> Method:
    def model(scope: Scope) -> Horizons:
        from satplan.encodings.cpsat import HorizonModel
        from satplan.solvers.cpsat_horizons import CpSatHorizons

        return CpSatHorizons(HorizonModel(scope), _seeds(job, scope), job.request.jobs)

    return Method("cpsat", model, refutes_steps=True)


def _seeds(job: Job, scope: Scope) -> Ints:
    return job.recommender.seeds() if job.request.seed and scope is job.scope else NONE
