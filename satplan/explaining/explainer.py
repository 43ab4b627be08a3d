"""Puts an explanation together, cheapest part first, so that a time limit leaves the most."""

from collections.abc import Iterator
from dataclasses import replace

from satplan.driver.inline import Outcome, solve_inline
from satplan.driver.job import checked_plan
from satplan.driver.result import Plan, Status
from satplan.explaining.additions import Additions
from satplan.explaining.causes import Invariants, shortage
from satplan.explaining.conflicts import fewest_to_drop, minimal_conflict
from satplan.explaining.inquiry import Inquiry
from satplan.explaining.outcome import Explanation, LeastHorizon
from satplan.explaining.questions import alternatives, purposes
from satplan.explaining.roots import Roots
from satplan.explaining.trials import Trials, is_refuted
from satplan.explaining.wording import shown
from satplan.model.formulas import Formula
from satplan.model.lifted import Model
from satplan.model.request import Request

MAIN_SHARE = 0.4
"""Of the time limit, for the task as it stands."""
TRIAL_SHARE = 0.2
"""Of the time limit, for one changed copy."""
OUT_OF_REACH = "a goal cannot be reached, even if nothing is ever undone"
NO_STATE = "no reachable state meets the goal"


def explanations(inquiry: Inquiry, model: Model) -> Iterator[Explanation]:
    """Each has all that the one before had, and more."""
    if inquiry.steps is not None:
        yield from _of_plan(inquiry, model, checked_plan(model, inquiry.steps, "given"))
        return
    allowance = inquiry.allowance(MAIN_SHARE)
    outcome = solve_inline(model, Request(inquiry.horizon), allowance)
    if outcome.plan:
        yield from _of_plan(inquiry, model, outcome.plan)
        return
    unbounded = None
    if outcome.status == "no_plan_within_horizon":
        yield _verdict(inquiry, model, outcome)
        unbounded = solve_inline(model, Request(), allowance)
        outcome = unbounded if is_refuted(unbounded) else outcome
    found = _verdict(inquiry, model, outcome)
    yield found
    if unbounded and unbounded.plan:
        yield (found := replace(found, least_horizon=LeastHorizon(unbounded.plan, False)))
        least = solve_inline(model, Request(optimize="steps"), allowance)
        if least.plan and len(least.plan.steps) <= len(unbounded.plan.steps):
            yield (found := replace(found, least_horizon=LeastHorizon(least.plan, least.optimal)))
    if not model.truncated:
        yield from _Diagnosis(inquiry, model, found).stages()


def _verdict(inquiry: Inquiry, model: Model, outcome: Outcome) -> Explanation:
    status: Status
    if outcome.status != "not_found":
        status, reason = outcome.status, outcome.reason
    elif model.truncated:
        status, reason = "gave_up", "no plan was found whose terms are within the nesting limit"
    else:
        status, reason = "timeout", "neither a plan nor a proof was found in the time given"
    if status == "no_plan_within_horizon":
        reason = f"every plan has more parallel steps than {inquiry.horizon}"
    return Explanation(status, reason, horizon=inquiry.horizon)


def _of_plan(inquiry: Inquiry, model: Model, plan: Plan) -> Iterator[Explanation]:
    found = Explanation("solved", plan=plan, horizon=inquiry.horizon)
    if inquiry.why:
        found = replace(found, purposes=purposes(model, plan, inquiry.why))
    yield found
    # Why the plan takes an action that it does not take is answered as why it does not.
    if call := inquiry.why_not or (None if found.purposes else inquiry.why):
        for best in alternatives(model, call, inquiry.horizon, inquiry.allowance(MAIN_SHARE)):
            yield replace(found, alternative=best)


class _Diagnosis:
    def __init__(self, inquiry: Inquiry, model: Model, found: Explanation) -> None:
        self._model, self._found = model, found
        self._roots = Roots(model)
        self._bounded = Trials(model, inquiry.horizon, inquiry.allowance(TRIAL_SHARE))
        self._trials = self._bounded
        if found.status == "unsolvable" and inquiry.horizon is not None:
            self._trials = Trials(model, None, self._bounded.allowance)
        self._conflicts = [[goal] for goal in self._roots.unreachable]

    def stages(self) -> Iterator[Explanation]:
        proven = self._found.status != "timeout"
        if self._roots.unreachable:
            yield self._out_of_reach()
        elif proven:
            yield from self._conflict()
        yield self._drops()
        # Where only the horizon may be at fault, nothing says that a fact is missing.
        if self._found.status != "no_plan_within_horizon":
            yield from self._additions(proven)

    def _out_of_reach(self) -> Explanation:
        goals = self._shown(self._roots.unreachable)
        self._found = replace(
            self._found,
            reason=OUT_OF_REACH,
            unreachable_goals=goals,
            chain=self._roots.chain(),
            conflicting_goals=goals[:1],
            conflict_minimal=True,
        )
        return self._found

    def _conflict(self) -> Iterator[Explanation]:
        found, invariants = self._found, Invariants(self._roots.reach.scope)
        clashes = invariants.clashes(self._roots.goals)
        goals, minimal = minimal_conflict(self._trials, next(iter(clashes), self._roots.goals))
        self._conflicts += [goals, *clashes]
        found = replace(found, conflicting_goals=self._shown(goals), conflict_minimal=minimal)
        yield found
        if found.status == "unsolvable":
            group = self._shown(invariants.group(goals))
            yield (found := replace(found, invariant=group, reason=NO_STATE))
            found = replace(found, shortage=shortage(self._trials, goals, not found.invariant))
            yield found
        self._found = found

    def _additions(self, proven: bool) -> Iterator[Explanation]:
        additions, drops = Additions(self._bounded, self._roots), self._found.fixes
        for fixes in additions.fixes(proven):
            chain = self._roots.chain(next(iter(additions.facts), None))
            self._found = replace(self._found, fixes=fixes + drops, chain=chain)
            yield self._found

    def _drops(self) -> Explanation:
        if fix := fewest_to_drop(self._bounded, self._roots.goals, self._conflicts):
            self._found = replace(self._found, fixes=(*self._found.fixes, fix))
        return self._found

    def _shown(self, goals: list[Formula]) -> tuple[str, ...]:
        return tuple(shown(self._model, goal) for goal in goals)
