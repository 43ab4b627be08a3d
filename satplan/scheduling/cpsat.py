"""A project as a CP-SAT model, with an optional interval for each mode and each use."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import cache
from math import ceil, gcd, inf, lcm
from queue import SimpleQueue
from typing import NamedTuple, TypeAlias

from ortools.sat.python import cp_model

from satplan.analysis.timestamps import PARTS, margins
from satplan.scheduling.pools import Use
from satplan.scheduling.project import MILESTONE, Mode, Project, Run, Solution
from satplan.solvers.cpsat import cpsat_solver

MAX_OBJECTIVE = 2**52
"""CP-SAT gives its bound as a double."""
FEW_THREADS = 3
MICROSECONDS_PER_SECOND, MICROSECONDS_PER_CONSTRAINT = 3e6, 60

Flag: TypeAlias = cp_model.IntVar | bool


class Outcome(NamedTuple):
    best: Solution | None
    lower: Fraction | None
    """No solution is better. None if there is none, which the round has then proven."""
    finished: bool
    work: float


class OutOfRange(Exception):
    """The times or the costs have too many digits for CP-SAT."""


class ProjectModel:
    """Minimises the cost, with `time_cost` for each unit of time; or for None, the makespan."""

    def __init__(self, project: Project, time_cost: Fraction | None, deadline: float = inf) -> None:
        self._project, self._model = project, cp_model.CpModel()
        modes = [mode for own in project.jobs for mode in own]
        edges = [t for own in project.timing.calendars.windows for pair in own for t in pair]
        times = [int(time) for time in edges if abs(time) < inf]
        times += [time for mode in modes for time in (mode.earliest, mode.tail) if time]
        self._unit = gcd(project.gap, *times, *(mode.length for mode in modes)) or 1
        serial = sum(max(mode.length for mode in own) + 2 * project.gap for own in project.jobs)
        serial += max((mode.tail for mode in modes), default=0)
        self._horizon = (max(times, default=0) + serial + project.gap) // self._unit
        self._deadline = int(min(deadline / self._unit, self._horizon))
        if self._horizon * len(modes) > MAX_OBJECTIVE:
            raise OutOfRange
        self._allowed = cache(self._starts_allowed)
        self._makespan = self._model.new_int_var(0, self._deadline, "")
        self._present: list[Flag] = []
        self._chosen: list[list[Flag]] = []
        self._starts: list[cp_model.IntVar] = []
        self._ends: list[cp_model.LinearExprT] = []
        self._held = defaultdict[int, list[tuple[cp_model.IntervalVar, int]]](list)
        self._given = defaultdict[int, list[cp_model.LinearExprT]](list)
        for job, own in enumerate(project.jobs):
            self._job(own, job in project.required)
        for source, target, lag, from_end, to_end in project.precedences:
            first = (self._ends if from_end else self._starts)[source]
            second = (self._ends if to_end else self._starts)[target]
            self._model.add(first + lag // self._unit <= second).only_enforce_if(
                self._present[target]
            )
            if source not in project.required:
                self._model.add_implication(self._present[target], self._present[source])
        for resource, capacity in enumerate(project.capacities):
            self._resource(resource, capacity)
        self._scale = self._objective(time_cost)

    def minimise(
        self,
        hint: Solution | None,
        budget: float,
        threads: int,
        found: Callable[[Solution], object],
    ) -> Outcome:
        """One round. `found` gets the newest solution whenever it is done with the one before."""
        self._hint(hint or {})
        solver = cpsat_solver(budget, threads)
        settings = solver.parameters
        if 1 < threads <= FEW_THREADS:
            # One searches the whole model, and the others its neighbourhoods.
            settings.subsolvers.append("no_lp")
            settings.num_full_subsolvers = 1
        # Its neighbourhood searches need the presolve, and crews are often interchangeable.
        settings.cp_model_presolve, settings.cp_model_probing_level = True, 1
        settings.symmetry_level = 2
        news, read = SimpleQueue[Solution | None](), self._solution

        class Listener(cp_model.CpSolverSolutionCallback):
            def on_solution_callback(self) -> None:
                news.put(read(self))

        best = None
        with ThreadPoolExecutor(1) as pool:
            solving = pool.submit(solver.solve, self._model, Listener())
            solving.add_done_callback(lambda _: news.put(None))
            try:
                while (newest := news.get()) is not None:
                    while not news.empty() and (later := news.get()) is not None:
                        newest = later
                    found(best := newest)
                    if solving.done() and news.empty():
                        break
            finally:
                solver.stop_search()
        status = solving.result()
        assert status != cp_model.MODEL_INVALID, self._model.validate()
        work = MICROSECONDS_PER_SECOND * solver.deterministic_time / threads
        work += MICROSECONDS_PER_CONSTRAINT * len(self._model.proto.constraints)
        if status == cp_model.INFEASIBLE:
            return Outcome(None, None, True, work)
        lower = ceil(solver.best_objective_bound - 0.5) * self._scale
        return Outcome(best, lower, status == cp_model.OPTIMAL, work)

    def _job(self, modes: list[Mode], required: bool) -> None:
        model, unit = self._model, self._unit
        present: Flag = True if required else model.new_bool_var("")
        chosen: list[Flag] = [model.new_bool_var("") for _ in modes] if modes[1:] else [present]
        allowed = [
            self._allowed(self._needs(m), m.length, self._project.counts(m)).intersection_with(
                cp_model.Domain(m.earliest // unit, int(min(m.latest / unit, self._horizon)))
            )
            for m in modes
        ]
        anywhere = cp_model.Domain.from_values([])
        for domain in allowed:
            anywhere = anywhere.union_with(domain)
        start = model.new_int_var_from_domain(
            cp_model.Domain(0, 0) if anywhere.is_empty() else anywhere, ""
        )
        lengths = [mode.length // unit for mode in modes]
        end: cp_model.LinearExprT = start + lengths[0]
        if len(set(lengths)) > 1:
            end = model.new_int_var(0, self._horizon, "")
            model.add(end == start + cp_model.LinearExpr.weighted_sum(chosen, lengths))
            model.add(end >= start + min(lengths)).only_enforce_if(present)
        if modes[1:]:
            model.add_exactly_one([*chosen, *([] if isinstance(present, bool) else [~present])])
        takers = defaultdict[Use, list[Flag]](list)
        for mode, literal, domain in zip(modes, chosen, allowed, strict=True):
            if domain.is_empty() or domain != anywhere:
                model.add_linear_expression_in_domain(start, domain).only_enforce_if(literal)
            for use in mode.uses:
                takers[use].append(literal)
        for use, literals in takers.items():
            for literal in [present] if len(literals) == len(modes) else literals:
                self._use(use, start, literal)
        tails = [mode.tail // unit for mode in modes]
        if self._project.counts(modes[0]) or any(tails):
            model.add(end + min(tails) <= self._makespan).only_enforce_if(present)
        for tail, literal in zip(tails, chosen, strict=True):
            if tail > min(tails):
                model.add(end + tail <= self._makespan).only_enforce_if(literal)
        self._present.append(present)
        self._chosen.append(chosen)
        self._starts.append(start)
        self._ends.append(end)

    def _needs(self, mode: Mode) -> tuple[int, ...]:
        needs = self._project.timing.calendars.needs
        return () if mode.action == MILESTONE else tuple(needs[mode.action].tolist())

    def _starts_allowed(self, needs: tuple[int, ...], length: int, counts: bool) -> cp_model.Domain:
        last = self._deadline - length // self._unit if counts else self._horizon
        allowed = cp_model.Domain(0, last)
        for need in needs:
            before, after = margins(need % PARTS, length, self._project.gap)
            spans = (
                (max((opens + before) / self._unit, 0), min((closes - after) / self._unit, last))
                for opens, closes in self._project.timing.calendars.windows[need // PARTS]
            )
            open_at = cp_model.Domain.from_intervals([[int(a), int(b)] for a, b in spans if a <= b])
            allowed = allowed.intersection_with(open_at)
        return allowed

    def _use(self, use: Use, start: cp_model.IntVar, chosen: Flag) -> None:
        """What is given adds to the capacity, and is held at all other times."""
        model, held = self._model, self._held[use.resource]
        begin, forever = start + use.begin // self._unit, 2 * self._horizon + 1
        end = None if use.end is None else start + use.end // self._unit
        if use.amount > 0 and use.end is not None:
            size = (use.end - use.begin) // self._unit
            held.append(
                (model.new_optional_fixed_size_interval_var(begin, size, chosen, ""), use.amount)
            )
            return
        if use.amount < 0:
            self._given[use.resource].append(-use.amount * chosen)
            held.append((model.new_optional_interval_var(0, begin, begin, chosen, ""), -use.amount))
        if (since := begin if use.amount > 0 else end) is not None:
            rest = model.new_optional_interval_var(since, forever - since, forever, chosen, "")
            held.append((rest, abs(use.amount)))

    def _resource(self, resource: int, capacity: int) -> None:
        intervals = [interval for interval, _ in self._held[resource]]
        amounts = [amount for _, amount in self._held[resource]]
        if given := self._given[resource]:
            total = self._model.new_int_var(capacity, capacity + sum(amounts), "")
            self._model.add(total == capacity + sum(given))
            self._model.add_cumulative(intervals, amounts, total)
        elif all(capacity < 2 * amount <= 2 * capacity for amount in amounts):
            self._model.add_no_overlap(intervals)
        else:
            self._model.add_cumulative(intervals, amounts, capacity)

    def _objective(self, time_cost: Fraction | None) -> Fraction:
        """Returns what 1 in it is worth."""
        project, model = self._project, self._model
        tick = project.timing.tick * self._unit
        if time_cost is None:
            model.minimize(self._makespan)
            return tick
        terms: list[tuple[cp_model.LinearExprT, Fraction]] = [(self._makespan, time_cost * tick)]
        for modes, chosen in zip(project.jobs, self._chosen, strict=True):
            terms += zip(chosen, (project.costs[mode.action] for mode in modes), strict=True)
        for jobs, weight in project.rewards:
            terms.append((missed := model.new_bool_var(""), weight))
            model.add_bool_and([self._present[job] for job in jobs]).only_enforce_if(~missed)
        scale = lcm(*(weight.denominator for _, weight in terms))
        if scale * (sum(w for _, w in terms) + time_cost * tick * self._horizon) > MAX_OBJECTIVE:
            raise OutOfRange
        model.minimize(sum(int(weight * scale) * term for term, weight in terms))
        return Fraction(1, scale)

    def _hint(self, hint: Solution) -> None:
        model = self._model
        model.clear_hints()  # type: ignore[no-untyped-call]
        for job, modes in enumerate(self._project.jobs if hint else ()):
            run, present = hint.get(job), self._present[job]
            if run:
                model.add_hint(self._starts[job], run.start // self._unit)
            taken = [bool(run and run.mode.action == mode.action) for mode in modes]
            flags = [(present, bool(run)), *zip(self._chosen[job], taken, strict=True)]
            for flag, is_true in flags if modes[1:] else flags[:1]:
                if not isinstance(flag, bool):
                    model.add_hint(flag, is_true)

    def _solution(self, values: cp_model.CpSolverSolutionCallback) -> Solution:
        found = {
            job: Run(mode, values.value(self._starts[job]) * self._unit)
            for job, modes in enumerate(self._project.jobs)
            for mode, literal in zip(modes, self._chosen[job], strict=True)
            if literal is True or values.boolean_value(literal)
        }
        return self._project.needed(found)
