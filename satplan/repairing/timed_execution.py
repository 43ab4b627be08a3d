"""A timed plan that is being carried out, with its clock."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

from satplan.model.formulas import TRUE
from satplan.model.lifted import Model, Step
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.plan import Plan
from satplan.plans.replay import InvalidPlan, replay
from satplan.plans.retiming import linearised, net_of_valid_plan
from satplan.plans.simulation import Instant, Simulation, TimedStep, timed_steps
from satplan.plans.timed_validation import WrittenTimedPlan
from satplan.repairing.knowledge import Knowledge, not_to_come, not_under_way, too_many_done
from satplan.repairing.outcome import Breach, Lateness
from satplan.repairing.progress import Report, presumed
from satplan.repairing.resumption import Resumption, Standing, from_time
from satplan.repairing.timed_breaches import prospect
from satplan.semantics.actions import Interpreter
from satplan.semantics.snap import GAP_TIME, TICKS, Event, SnapActions, in_ticks
from satplan.semantics.support import Literal
from satplan.transforms.restrictions import is_forbidden


class TimedExecution(Knowledge):
    """The plan need not be valid. Timed literals take place as the clock passes them."""

    def __init__(self, model: Model, plan: Source) -> None:
        super().__init__(model)
        self.now = Fraction(0)
        self.on_course = True
        """Whether every event since the last `remainder` came when it was due."""
        self._events = SnapActions(model)
        self._run = Interpreter(self._events.model)
        self._started: dict[int, tuple[Literal, ...]] = {}
        """For each action under way, what its start changed."""
        self._finished: list[str] = []
        self._recent: list[tuple[Fraction, Event]] = []
        self._passed = 0
        written = WrittenTimedPlan(model, plan)
        if written.judge().valid:
            net_of_valid_plan(written.course, plan)
        self._follow(
            [TimedStep(step, _on_grid(at), _on_grid(length)) for step, at, length in written.steps]
        )
        self._happen([], self.now)

    def adopt(self, plan: Plan) -> None:
        """Follows a repair, which begins with the actions under way."""
        self._adopt(timed_steps(plan.instances, plan.schedule))

    @property
    def model(self) -> Model:
        """The task that remains, on a clock that starts now."""
        if self._started:
            message = "a task cannot state the actions that are under way"
            hint = f"finish or abandon {', '.join(self.under_way)} first"
            raise InputError([Diagnostic("unsupported", message, hint=hint)])
        return from_time(self.task, self.now, self.now)

    @property
    def remaining(self) -> tuple[str, ...]:
        return self._shown(self._unfinished())

    @property
    def is_over(self) -> bool:
        return not self._unfinished()

    @property
    def under_way(self) -> tuple[str, ...]:
        """In the order of their ends."""
        ends = (owner for _, kind, owner in self._order if kind == "end")
        return self._shown(owner for owner in ends if owner in self._started)

    @property
    def due(self) -> Fraction | None:
        """When the next start or end is planned."""
        times = (max(time, self.now) for time, kind, _ in self._order if kind != "literals")
        return next(times, None)

    @property
    def ready(self) -> tuple[str, ...]:
        due, coming = self.due or 0, (at for at in self._order if at.kind != "literals")
        starts = takewhile(lambda at: at.kind == "start" and at.time <= due, coming)
        return self._shown(at.owner for at in starts)

    def catch_up(
        self, done: int | None, at: Fraction | None, finished: Sequence[str], pinned: Sequence[str]
    ) -> None:
        """Runs the past of a plan that has not begun."""
        if done and done > len(self._steps):
            raise too_many_done(done, len(self._steps))
        others, named = list(range(done or 0, len(self._steps))), []
        for action in (*finished, *pinned):
            named.append(self._locate(action, others))
            others.remove(named[-1])
        report = Report(done, at and _on_grid(at), named[: len(finished)], named[len(finished) :])
        now, begun = presumed(Simulation(self._task, self._steps), self._steps, report)
        past = (at for at in self._order if at.kind == "literals" or at.owner in begun)
        self._happen([instant for instant in past if instant.time <= now], now)
        for position in report.finished:
            if position in self._unfinished():
                self._finish(position, now)
        for position in report.pinned:
            if position not in begun:
                self._start(position, now)

    def advance(self, time: Fraction) -> None:
        self._happen([], time)
        self.on_course = False

    def start(self, action: str, at: Fraction | None = None) -> None:
        position = self._locate(action, [p for p in self._unfinished() if p not in self._started])
        self._start(position, self._time_to_start(position) if at is None else at)

    def finish(self, action: str, at: Fraction | None = None) -> None:
        self._finish(self._locate(action, self._unfinished()), at)

    def abandon(self, action: str) -> None:
        """Takes back what the start changed. The action is then the next to start."""
        shown = self._named(action)
        if shown not in self.under_way:
            raise not_under_way(shown)
        position = self._locate(shown, list(self._started))
        for fact, value in self._started.pop(position):
            if self._run.state.assign(fact, not value):
                self._assign(fact, not value)
        self._order.insert(0, Instant(self.now, "start", position))

    def observe(self, facts: Iterable[str]) -> bool:
        """Whether any of them was news."""
        return bool(self._take_in(facts))

    def remainder(self) -> Standing:
        """If the rest still works, it is followed at its new times from now on."""
        self.on_course, standing = True, self._standing()
        rest = Resumption(self.task, standing)
        if isinstance(found := prospect(rest), Breach):
            if not isinstance(found, Lateness):
                found = found._replace(supplier=self._suppliers.get(found.fact or ""))
            return standing._replace(breach=found)
        self._adopt(timed_steps(*rest.on_job_clock(found)))
        return standing

    def _standing(self) -> Standing:
        places = {position: place for place, position in enumerate(self._unfinished())}
        return Standing(
            self.now,
            tuple(self._steps[position] for position in places),
            len(self._started),
            tuple((kind, at if kind == "literals" else places[at]) for _, kind, at in self._order),
            tuple(self._recent),
            tuple(self._forbidden),
            tuple(self._finished),
        )

    def _follow(self, steps: list[TimedStep]) -> None:
        course = Simulation(self._task, steps)
        self._steps = steps
        self._order = [
            instant
            for instant in map(course.instants.__getitem__, linearised(course))
            if not (instant.kind == "start" and instant.owner in self._started)
            and not (instant.kind == "literals" and instant.owner < self._passed)
        ]

    def _adopt(self, steps: list[TimedStep]) -> None:
        changes = {self._steps[at][:2]: changed for at, changed in self._started.items()}
        self._started = {at: changes[steps[at][:2]] for at in range(len(self._started))}
        self._follow(steps)

    def _unfinished(self) -> list[int]:
        return [*self._started, *(owner for _, kind, owner in self._order if kind == "start")]

    def _shown(self, positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._task.show_step(self._steps[position].step) for position in positions)

    def _locate(self, action: str, positions: list[int]) -> int:
        shown, names = self._named(action), self._shown(positions)
        if shown not in names:
            raise not_to_come(shown)
        return positions[names.index(shown)]

    def _time_to_start(self, position: int) -> Fraction:
        is_ready = self._shown([position])[0] in self.ready
        return max(self.now, self._steps[position].start) if is_ready else self.now

    def _start(self, position: int, time: Fraction) -> None:
        self._happen([Instant(_on_grid(time), "start", position)], time)

    def _finish(self, position: int, at: Fraction | None) -> None:
        """One that has not been started is taken to have run for as long as planned."""
        step, start, duration = self._steps[position]
        instants = []
        if position not in self._started:
            start = self._time_to_start(position) if at is None else max(self.now, at - duration)
            instants.append(Instant(_on_grid(start), "start", position))
        end = max(self.now, start + duration) if at is None else at
        if self._task.actions[step.action].durative:
            instants.append(Instant(_on_grid(end), "end", position))
        self._happen(instants, end)

    def _happen(self, instants: Sequence[Instant], until: Fraction) -> None:
        """All or nothing, with the timed literals that fall due among them."""
        if (until := _on_grid(until)) < self.now:
            message = f"the time is {float(self.now):g} already, not {float(until):g}"
            raise InputError.saying(message, "report events in the order in which they happened")
        literals = (at for at in self._order if at.kind == "literals" and at.time <= until)
        given = dict.fromkeys(instants)
        sequence = sorted(
            [*(at for at in literals if at not in given), *given], key=lambda at: at.time
        )
        planned = set(self._order)
        for instant, changes in zip(sequence, self._attempted(sequence), strict=True):
            self._note(instant, changes)
            self.on_course &= instant in planned
        over = {instant[1:] for instant in sequence}
        self.on_course &= all(at[1:] in over for at in self._order if at.time < until)
        self._order = [instant for instant in self._order if instant[1:] not in over]
        self._recent = [(time, event) for time, event in self._recent if time + GAP_TIME > until]
        self.now = until

    def _attempted(self, instants: Sequence[Instant]) -> list[tuple[Literal, ...]]:
        made: list[tuple[Literal, ...]] = []
        for instant in instants:
            event = self._event(instant)
            opens = event.kind == "start" and self._events.is_durative(event)
            banned = event.kind == "start" and is_forbidden(self._forbidden, self._task, event.step)
            for part in (event, event._replace(kind="during"))[: 1 + opens]:
                changes = None if banned else self._run.attempt(self._events.instance(part))
                if changes is None:
                    fault = self._impossible(part, instant.time, made)
                    self._run.undo(tuple(change for each in made for change in each))
                    raise fault
                made += [changes] * (part is event)
        return made

    def _note(self, instant: Instant, changes: tuple[Literal, ...]) -> None:
        time, kind, owner = instant
        self._recent.append((time, event := self._event(instant)))
        if kind == "literals":
            self._passed += 1
            self._record(changes, "a timed literal")
            return
        self._record(changes, name := self._task.show_step(event.step))
        if kind == "start" and self._events.is_durative(event):
            self._steps[owner] = self._steps[owner]._replace(start=time)
            self._started[owner] = changes
        else:
            self._started.pop(owner, None)
            self._finished.append(name)

    def _event(self, instant: Instant) -> Event:
        _, kind, owner = instant
        return Event(kind, Step(owner, ()) if kind == "literals" else self._steps[owner].step)

    def _impossible(
        self, event: Event, time: Fraction, made: list[tuple[Literal, ...]]
    ) -> Exception:
        facts = dict.fromkeys(self._facts, True) | dict(each for part in made for each in part)
        state = tuple(fact for fact, holds in facts.items() if holds)
        try:
            replay(
                replace(self._events.model, init=state, goal=TRUE), [self._events.instance(event)]
            )
            why = "it is forbidden"
        except InvalidPlan as invalid:
            why = f"it needs {invalid.fact}"
        verb = "end" if event.kind == "end" else "start"
        message = f"{self._task.show_step(event.step)} cannot {verb} at {float(time):g}: {why}"
        return InputError.saying(
            message, "is this the plan of this task, and did that really happen?"
        )


def _on_grid(time: Fraction) -> Fraction:
    return Fraction(in_ticks(time), TICKS)
