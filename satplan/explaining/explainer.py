"""Puts an explanation together, cheapest part first, so that a time limit leaves the most."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from satplan.engines.inline import Outcome, solve_inline
from satplan.engines.ledger import Contradiction
from satplan.engines.result import Status
from satplan.explaining.conflicts import (
    GoalMutexes,
    fewest_to_drop,
    minimal_unsolvable_goals,
    shortage,
)
from satplan.explaining.contrastive import alternatives, given_plan, purposes, read_call
from satplan.explaining.excuses import ExcuseSearch
from satplan.explaining.explanation import Explanation, Fix, LeastHorizon, Question
from satplan.explaining.oracle import Oracle, is_refuted
from satplan.explaining.root_causes import RootCauses
from satplan.explaining.temporal_relaxation import timing_fixes
from satplan.explaining.wording import shown
from satplan.model.formulas import Atom, Formula
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.plans.plan import Plan

MAIN_SHARE = 0.4
"""The share of the time limit for the task as it stands."""
TRIAL_SHARE = 0.2
"""The share of the time limit for one changed copy."""
OUT_OF_REACH = "a goal cannot be reached, even if nothing is ever undone"
NO_STATE = "no reachable state meets the goal"
TIMING = "only the timing rules out a plan"


def explanations(question: Question, model: Model) -> Iterator[Explanation]:
    """Ever fuller explanations: each has all that the one before had."""
    if question.horizon is not None:
        model.refuse_temporal("--horizon", "leave it out; a timed literal can state a deadline")
    why = read_call(model, "--why", question.why)
    why_not = read_call(model, "--why-not", question.why_not)
    answers = partial(_of_plan, question, model, why, why_not)
    if question.plan is not None:
        yield from answers(given_plan(model, question.plan))
        return
    allowance = question.allowance(MAIN_SHARE)
    try:
        outcome = solve_inline(model, Request(question.horizon), allowance)
    except Contradiction as fault:
        yield Explanation("internal_error", plan=fault.plan)
        raise
    if outcome.plan:
        yield from answers(outcome.plan)
        return
    unbounded = None
    if outcome.status == "no_plan_within_horizon":
        yield _verdict(question, model, outcome)
        unbounded = solve_inline(model, Request(), allowance)
        if unbounded.plan and len(unbounded.plan.steps) <= (question.horizon or 0):
            yield Explanation("internal_error", plan=unbounded.plan)
            raise Contradiction("a checked plan contradicts the proof that none fits the horizon")
        outcome = unbounded if is_refuted(unbounded) else outcome
    found = _verdict(question, model, outcome)
    yield found
    if unbounded and unbounded.plan:
        yield (found := replace(found, least_horizon=LeastHorizon(unbounded.plan, False)))
        least = solve_inline(model, Request(optimize="steps"), allowance)
        if least.plan and len(least.plan.steps) <= len(unbounded.plan.steps):
            yield (found := replace(found, least_horizon=LeastHorizon(least.plan, least.optimal)))
    if not model.truncated:
        yield from _Diagnosis(question, model, found).stages()


def _verdict(question: Question, model: Model, outcome: Outcome) -> Explanation:
    status: Status
    if outcome.status != "not_found":
        status, reason = outcome.status, outcome.reason
    elif model.truncated:
        status, reason = "gave_up", "no plan was found whose terms are within the nesting limit"
    elif outcome.reason:
        status, reason = "gave_up", outcome.reason
    else:
        status, reason = "timeout", "neither a plan nor a proof was found in the time given"
    if status == "unsolvable" and model.temporal:
        # The proof may name the facts of a compilation.
        reason = NO_STATE
    if status == "no_plan_within_horizon":
        reason = f"every plan has more parallel steps than {question.horizon}"
    return Explanation(status, reason, horizon=question.horizon)


def _of_plan(
    question: Question, model: Model, why: Atom | None, why_not: Atom | None, plan: Plan
) -> Iterator[Explanation]:
    found = Explanation("solved", plan=plan, horizon=question.horizon)
    if why:
        found = replace(found, purposes=purposes(model, plan, why))
    yield found
    # Why the plan takes an action that it does not take is answered as why it does not.
    if call := why_not or (None if found.purposes else why):
        for best in alternatives(model, call, question.horizon, question.allowance(MAIN_SHARE)):
            yield replace(found, alternative=best)


class _Diagnosis:
    """The stages that explain a task for which no plan was found."""

    def __init__(self, question: Question, model: Model, found: Explanation) -> None:
        self._model, self._found = model, found
        self._causes = RootCauses(model)
        self._bounded = Oracle(model, question.horizon, question.allowance(TRIAL_SHARE))
        self._oracle = self._bounded
        if found.status == "unsolvable" and question.horizon is not None:
            self._oracle = Oracle(model, None, self._bounded.allowance)
        self._conflicts = [[goal] for goal in self._causes.unreachable]

    def stages(self) -> Iterator[Explanation]:
        proven = self._found.status not in ("timeout", "gave_up")
        timing = self._timing(proven)
        if self._causes.unreachable:
            yield self._out_of_reach()
        else:
            yield from islice(timing, 1)
            if proven:
                yield from self._conflict()
        yield self._drops()
        yield from timing
        # Where only the horizon may be at fault, nothing says that a fact is missing.
        if self._found.status != "no_plan_within_horizon":
            yield from self._excuses(proven)

    def _out_of_reach(self) -> Explanation:
        goals = self._shown(self._causes.unreachable)
        self._found = replace(
            self._found,
            reason=OUT_OF_REACH,
            unreachable_goals=goals,
            chain=self._causes.chain(),
            conflicting_goals=goals[:1],
            conflict_minimal=True,
        )
        return self._found

    def _timing(self, proven: bool) -> Iterator[Explanation]:
        if not self._model.temporal or self._causes.unreachable:
            return
        for times in timing_fixes(self._oracle):
            reason, fixes = TIMING if proven else self._found.reason, times + self._fixes("drop")
            self._found = replace(self._found, reason=reason, fixes=fixes, timing_only=proven)
            yield self._found

    def _conflict(self) -> Iterator[Explanation]:
        found, invariants = self._found, GoalMutexes(self._model, self._causes.reach.scope)
        clashes = invariants.clashes(self._causes.goals)
        goals, minimal = minimal_unsolvable_goals(
            self._oracle, next(iter(clashes), self._causes.goals)
        )
        self._conflicts += [goals, *clashes]
        found = replace(found, conflicting_goals=self._shown(goals), conflict_minimal=minimal)
        yield found
        if found.status == "unsolvable" and not found.timing_only:
            group = self._shown(invariants.group(goals))
            yield (found := replace(found, invariant=group, reason=NO_STATE))
            found = replace(found, shortage=shortage(self._oracle, goals, not found.invariant))
            yield found
        self._found = found

    def _excuses(self, proven: bool) -> Iterator[Explanation]:
        excuses = ExcuseSearch(self._bounded, self._causes)
        times, drops = self._fixes("retime"), self._fixes("drop")
        for fixes in excuses.fixes(proven):
            chain = self._causes.chain(next(iter(excuses.facts), None))
            self._found = replace(self._found, fixes=times + fixes + drops, chain=chain)
            yield self._found

    def _drops(self) -> Explanation:
        if fix := fewest_to_drop(self._bounded, self._causes.goals, self._conflicts):
            self._found = replace(self._found, fixes=(*self._found.fixes, fix))
        return self._found

    def _fixes(self, kind: str) -> tuple[Fix, ...]:
        return tuple(fix for fix in self._found.fixes if fix.kind == kind)

    def _shown(self, goals: list[Formula]) -> tuple[str, ...]:
        return tuple(shown(self._model, goal) for goal in goals)
