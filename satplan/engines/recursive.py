"""Runs the recursive means-ends solver. Its plans are replayed, and shown as it found them."""

from contextlib import suppress

from satplan.engines.context import Context, Engine
from satplan.engines.ledger import Further, Reasoning, Verdict
from satplan.meansends.recursive import RecursiveSolver
from satplan.plans.fitting import Misfit
from satplan.plans.plan import checked_plan

PHASE = "reducing differences"


def recurse(context: Context) -> Engine:
    request, model = context.request, context.model
    context.announce(PHASE)
    goes_on = request.solutions > 1 or bool(model.calendars)
    solver = RecursiveSolver(model, request.breadth_first, goes_on, request.trace)

    def account() -> None:
        context.stats |= {"choices": solver.choices, "dead_ends": solver.tracer.dead_ends}
        context.announce(PHASE)
        context.send(Reasoning(solver.tracer.new_lines(), solver.dead_end()))

    listed: set[tuple[str, ...]] = set()
    for solution in solver.solutions():
        account()
        plan = None
        with suppress(Misfit):
            plan = solution and checked_plan(model, solution.steps, request.engine, solution.chunks)
        if plan and (actions := tuple(sorted(plan.actions))) not in listed:
            if listed:
                context.send(Further(plan))
            else:
                context.report(plan)
            listed.add(actions)
        if len(listed) == request.solutions:
            context.conclude(Verdict("solved"))
        yield 0
    account()
    stop = solver.limit and f"the solver stopped at its limit of {solver.limit}"
    if listed:
        context.conclude(Verdict("solved", stop or "the table leads to no more"))
    else:
        stop = stop or "the table's choices ran out"
        context.conclude(Verdict("gave_up", f"{stop}, though a plan may exist"))
