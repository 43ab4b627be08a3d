"""The engines that schedule a timed task as a project: greedily, and then by CP-SAT."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from math import gcd, inf, log10

import numpy as np

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope, Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import Delay, until
from satplan.engines.ledger import GAPS_LEFT_OUT, Verdict
from satplan.engines.sequences import (
    Sequences,
    checked,
    greedily,
    sequences,
)
from satplan.grounding.rows import Ints
from satplan.model.formulas import conjunct_literals, conjuncts
from satplan.scheduling.landmarks import Landmarks, NoProject, SoftGoals
from satplan.scheduling.project import Project, Solution
from satplan.semantics.snap import GAP, TICKS
from satplan.semantics.soft_goals import soft_goals

GREEDY_ALLOWANCE = 60_000
CPSAT_PRICE, IDLE_TURNS = 200_000, 50
OVERLOADED = "the jobs do not fit their resources and calendars"


class WholeProject:
    """The task as one project. If it is none, `project` is None."""

    def __init__(self, context: Context) -> None:
        self.project: Project | None = None
        self.best: Solution | None = None
        self.forgone = context.model.base_cost
        """What every plan costs, for soft goals that are out of reach."""
        shared = sequences(context)
        self.time_cost = shared.time_cost
        with suppress(NoProject, Unsolvable):
            if context.model.metric is not None and context.measure == "cost":
                raise NoProject
            scope, goal, soft = self._goals(context, shared)
            self.timing = shared.timed(scope)
            self.landmarks = Landmarks(self.timing, goal, soft)
            self.project = self.landmarks.project(self.timing.gap)

    @cached_property
    def relaxation(self) -> Project | None:
        """The project with gaps so small that it has the plans that keep any, however small."""
        assert self.project
        if not self.timing.gap:
            return self.project if self.project.is_relaxation else None
        edges = (time for own in self.timing.calendars.windows for pair in own for time in pair)
        lengths = (mode.length for modes in self.project.jobs for mode in modes)
        unit = gcd(*lengths, *(int(time) for time in edges if abs(time) < inf)) or TICKS
        # No chain of gaps then adds up to the least difference that other times can make.
        if (room := unit // (2 * len(self.project.jobs) + 2)) < 1 or not self.project.is_relaxation:
            return None
        return self.project if room >= GAP else self.landmarks.project(10 ** int(log10(room)))

    def _goals(self, context: Context, shared: Sequences) -> tuple[Scope, Ints, SoftGoals]:
        """The task with the soft goals among its goals; its hard ones; and those."""
        if not context.model.preferences or context.measure != "cost":
            return shared.pruned, shared.pruned.task.goal, ()
        model, soft = shared.model, soft_goals(context.model) or []
        parts = [conjuncts(each.formula) for each in soft]
        literals = [conjunct_literals(each.formula) for each in soft]
        named = [atom for own in literals for atom, _ in own]
        if len(named) < sum(map(len, parts)) or any(
            model.is_static(atom) or atom.name in model.comparisons for atom in named
        ):
            raise NoProject
        whole = Scope.of(model)
        facts, layers = (
            {atom: at for at, atom in enumerate(whole.atoms)},
            whole.distances.literal_layers,
        )
        reachable = []
        for own, each in zip(literals, soft, strict=True):
            known = [2 * facts[atom] + (not positive) for atom, positive in own if atom in facts]
            if (layers[known] < UNREACHED).all() and all(a in facts for a, sign in own if sign):
                reachable.append((known, each.weight))
            else:
                self.forgone += each.weight
        goal = np.unique([*whole.task.goal, *(n for own, _ in reachable for n in own)]).astype(
            np.int64
        )
        scope = Scope(whole.grounding, replace(whole.task, goal=goal)).pruned()
        kept = {origin: at for at, origin in enumerate(scope.task.fact_origins.tolist())}

        def renumbered(own: list[int]) -> list[int]:
            origins = ((int(whole.task.fact_origins[n >> 1]), n & 1) for n in own)
            return [2 * kept[origin] + sign for origin, sign in origins if origin in kept]

        hard = np.array(renumbered(whole.task.goal.tolist()), np.int64)
        return scope, hard, [(renumbered(own), weight) for own, weight in reachable]


def share(context: Context) -> float:
    """The share of `optimise`. Where the project has every plan, no other engine adds anything."""
    project = context.once(WholeProject).project
    is_asked = not context.bounds_steps and context.measure != "actions"
    return 1000 if project and project.is_relaxation and is_asked else 4


def greedy(context: Context) -> Engine:
    """A first plan of a task that is a project."""
    whole = context.once(WholeProject)
    if whole.project:
        context.announce("scheduling")
        whole.best = greedily(whole.project, whole.time_cost, GREEDY_ALLOWANCE)
        if whole.best is not None and (plan := checked(whole.timing, whole.best, "schedule")):
            context.report(plan)
        yield GREEDY_ALLOWANCE


def optimise(context: Context) -> Engine:
    """CP-SAT on the whole project: a plan if there is none, better ones, and the proofs."""
    whole = context.once(WholeProject)
    rate = whole.time_cost
    if (project := whole.project) is None:
        return
    timed_only = rate is None or rate > 0
    failed = False

    def found(solution: Solution) -> None:
        nonlocal failed
        failed = (plan := checked(whole.timing, solution, "cpsat")) is None
        if plan:
            context.report(plan)

    def bound(lower: Fraction) -> None:
        if context.measure in ("makespan", "cost"):
            context.bound(context.measure, lower if rate is None else lower + whole.forgone)

    def nothing(_: object) -> None:
        pass

    # Where time costs nothing, a bound need not rest on the gaps that satplan's plans keep.
    proves = project.is_relaxation and (timed_only or whole.relaxation is project)
    has_plan = yield from _rounds(context, project, whole.best, found, bound if proves else nothing)
    if has_plan is None or failed or context.ledger.answered or not project.is_relaxation:
        return
    if not (has_plan and proves) and (relaxation := whole.relaxation):
        if relaxation is not project:
            has_plan = yield from _rounds(context, relaxation, None, nothing, bound)
        if has_plan is False:
            raise Unsolvable(OVERLOADED)
    is_asked = context.measure in ("makespan", "cost")
    if context.plan and is_asked and project.gap and not context.ledger.answered:
        context.conclude(Verdict("gave_up", GAPS_LEFT_OUT))


def _rounds(
    context: Context,
    project: Project,
    best: Solution | None,
    found: Callable[[Solution], None],
    bound: Callable[[Fraction], None],
) -> Generator[float, None, bool | None]:
    """Ends with whether it has a solution, which is then the best; None if CP-SAT cannot tell."""
    from satplan.scheduling.cpsat import OutOfRange
    from satplan.scheduling.rounds import rounds

    context.announce("scheduling by CP-SAT")
    rate, threads = sequences(context).time_cost, context.request.jobs
    is_brief = context.measure not in ("makespan", "cost")
    try:
        for done in rounds(project, rate, best, threads, found, first=is_brief):
            if done.lower:
                bound(done.lower)
            yield done.work
    except OutOfRange:
        return None
    return done.lower is not None


def reorder(context: Context) -> Engine:
    """The same rounds on the project of the best plan, whenever another engine has a new one."""
    shared = sequences(context)
    yield Delay(CPSAT_PRICE)
    latest = None

    def found(solution: Solution) -> None:
        nonlocal latest
        is_own = shared.best is latest
        shared.report(checked(shared.timing, solution, "cpsat"), shared.ordered(solution))
        latest = shared.best if is_own else latest

    def is_outdated() -> bool:
        return shared.best is not latest

    idle = 0
    while shared.is_whole and idle < IDLE_TURNS:
        idle += 1
        if shared.best is not latest and (latest := shared.best) is not None:
            idle, project = 0, shared.projects.project(latest)
            first = greedily(project, shared.time_cost, GREEDY_ALLOWANCE)
            steps = _rounds(context, project, first, found, lambda _: None)
            yield from until(is_outdated, steps) if project.has_choices else ()
        yield Delay(CPSAT_PRICE)
