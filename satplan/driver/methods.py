"""The ways to put a bounded-horizon question, by name."""

from functools import cache

from satplan.analysis.scope import Scope
from satplan.driver.deepening import Method
from satplan.driver.job import Job
from satplan.encodings.catalogue import STEP_ENCODINGS
from satplan.encodings.forall import forall_step
from satplan.encodings.unrolling import Unrolling
from satplan.grounding.rows import NONE
from satplan.model.request import EncodingName
from satplan.solvers.horizons import Horizons
from satplan.solvers.sat_horizons import SatHorizons, TailoredHorizons


def sat_method(job: Job, encoding: EncodingName) -> Method:
    step = cache(STEP_ENCODINGS[encoding])

    def model(scope: Scope) -> Horizons:
        if encoding == "exists":
            return TailoredHorizons(scope, step(scope), None)
        # A part of the task need not be symmetric.
        swaps = scope.swaps if scope is job.scope else None
        return SatHorizons(Unrolling(scope, step(scope), swaps))

    # ∃-step follows a derived fact into branches that static facts decide, which a step does not.
    wider = encoding == "exists" and not job.scope.grounding.model.axioms
    return Method("sat", model, refutes_steps=encoding == "forall" or wider)


def tailored_method() -> Method:
    def model(scope: Scope) -> Horizons:
        return TailoredHorizons(scope, forall_step(scope), scope.swaps)

    return Method("sat", model, refutes_steps=True)


def cpsat_method(job: Job) -> Method:
    def model(scope: Scope) -> Horizons:
        from satplan.encodings.cpsat import HorizonModel
        from satplan.solvers.cpsat_horizons import CpSatHorizons

        trial = scope is not job.scope
        seeds = job.recommender.seeds() if job.request.seed and not trial else NONE
        return CpSatHorizons(HorizonModel(scope), seeds, job.request.jobs, trial)

    return Method("cpsat", model, refutes_steps=True)
