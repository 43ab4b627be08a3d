"""The dispatcher with a clock: events come at planned times, and timed literals as it passes."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import takewhile

from satplan.model.components import strong_components
from satplan.model.lifted import Model
from satplan.model.source import Diagnostic, InputError
from satplan.plans.plan import Plan
from satplan.plans.retiming import linearised
from satplan.plans.simulation import Instant, Simulation, TimedStep, timed_steps
from satplan.plans.validation import WrittenPlan
from satplan.repairing.dispatching import Dispatcher, Move, Obstacle
from satplan.repairing.names import Names
from satplan.repairing.outcome import News, Remainder, Timeline
from satplan.repairing.rescheduling import Rescheduler
from satplan.semantics.actions import Changes
from satplan.semantics.interference import Modes, contested
from satplan.semantics.snap import GAP_TIME, TICKS, DurationBounds, Event, in_ticks, merged
from satplan.transforms.obligations import from_time


class Timetable(Dispatcher):
    """A dispatcher for a temporal task. Its plan is rescheduled whenever it is reviewed."""

    def __init__(self, written: WrittenPlan, names: Names) -> None:
        super().__init__(written, names)
        self._now, self._moments_passed = Fraction(0), 0
        self._recent: list[tuple[Fraction, Event]] = []
        self._order: list[Instant] = []
        """The events to come."""
        if written.findings.valid:
            # A valid plan that has no net is refused here, rather than called broken.
            written.net()
        self._follow([TimedStep(step, *map(_on_grid, times)) for step, *times in written.steps])

    def ready(self, obstacle: Obstacle, broken: bool) -> list[int]:
        return [] if broken else self._due_starts()

    def start(self, action: str, at: Fraction | None) -> Move:
        position = self._locate(action, [p for p in self.pending if p not in self.started])
        time = self._time_to_start(position) if at is None else _on_grid(at)
        return self._move([Instant(time, "start", position)], time)

    def finish(self, action: str, at: Fraction | None) -> Move:
        return self._finish(self._locate(action, self.unfinished()), at and _on_grid(at))

    def advance(self, time: Fraction) -> Move:
        return self._move([], _on_grid(time))

    def past(self, news: News) -> Iterator[Move]:
        others, named = list(range(news.done or 0, len(self.steps))), []
        for action in (*news.finished, *news.pinned):
            named.append(self._locate(action, others))
            others.remove(named[-1])
        finished, pinned = named[: len(news.finished)], named[len(news.finished) :]
        now, begun = self._presumed(news, finished, pinned)
        past = (at for at in self._order if at.kind == "literals" or at.owner in begun)
        yield self._move([instant for instant in past if instant.time <= now], now)
        yield from (self._finish(at, now) for at in finished if at in self.pending)
        if late := [Instant(now, "start", at) for at in pinned if at not in begun]:
            yield self._move(late, now)

    def passed(self, move: Move) -> bool:
        instants, self._now = move
        for instant in instants:
            time, kind, owner = instant
            self._recent.append((time, self.event(instant)))
            self._moments_passed += kind == "literals"
            if kind == "start":
                self._timed[owner] = self._timed[owner]._replace(start=time)
        self._recent = [each for each in self._recent if each[0] + GAP_TIME > self._now]
        planned, over = set(self._order), {instant[1:] for instant in instants}
        self._order = [instant for instant in self._order if instant[1:] not in over]
        return planned.issuperset(instants) and all(at.time >= self._now for at in self._order)

    def review(self, rest: Remainder, suppliers: Mapping[str, str]) -> Remainder:
        """If the rest still works, it is followed at its new times from now on."""
        scheduler = Rescheduler(rest)
        if (plan := scheduler.unchanged()) is None:
            return rest._replace(breach=scheduler.breach(suppliers))
        self.follow(plan)
        return rest

    def follow(self, plan: Plan) -> None:
        timed = timed_steps(plan.instances, plan.schedule)
        changes = {self._timed[at][:2]: changed for at, changed in self.started.items()}
        self.started = {at: changes[timed[at][:2]] for at in range(len(self.started))}
        self._follow(timed)

    def abandon(self, action: str) -> Changes:
        """The action is then the next to start."""
        running, changes = set(self.started), super().abandon(action)
        (position,) = running - self.started.keys()
        self._order.insert(0, Instant(self._now, "start", position))
        self.pending = {position: None} | self.pending
        return changes

    def under_way(self) -> list[int]:
        """In the order of their ends."""
        return [owner for _, kind, owner in self._order if kind == "end" and owner in self.started]

    def duration(self, instant: Instant) -> Fraction | None:
        """At the end of an action under way, the time that it really took."""
        time, kind, owner = instant
        if kind == "literals":
            return None
        _, start, planned = self._timed[owner]
        return time - start if kind == "end" and owner in self.started else planned

    def bound(self, position: int, bounds: DurationBounds) -> None:
        timed = self._timed[position]
        self._timed[position] = timed._replace(duration=_on_grid(bounds.nearest(timed.duration)))

    def refusal(self, instant: Instant) -> str:
        time, kind, owner = instant
        return f"{self.shown([owner])[0]} cannot {kind} at {float(time):g}"

    def companions(self, position: int) -> list[int]:
        if position in self.started and self._timed[position].start < self._now:
            return []
        run, start = self._simulation, (self._starts[position], "start")
        places = {at.owner: place for place, at in enumerate(run.instants) if at[:2] == start}
        givers = {
            owner: [at for at, there in places.items() if contested(needs, run.modes[there])]
            for owner, needs in zip(places, map(run.guarded, places.values()), strict=True)
        }
        group = next(group for group in strong_components(givers) if position in group)
        return [at for at in group if at != position and at in self.pending.keys() - self.started]

    def stated(self, task: Model) -> Model:
        if self.started:
            message = "a task cannot state the actions that are under way"
            hint = f"finish or abandon {', '.join(self.shown(self.under_way()))} first"
            raise InputError([Diagnostic("unsupported", message, hint=hint)])
        return from_time(task, self._now).model

    def timeline(self) -> Timeline:
        places = {position: place for place, position in enumerate(self.unfinished())}
        order = ((kind, at if kind == "literals" else places[at]) for _, kind, at in self._order)
        steps = tuple(self._timed[position] for position in places)
        return Timeline(self._now, steps, tuple(order), tuple(self._recent))

    def times(self) -> tuple[Fraction, Fraction | None]:
        times = (max(time, self._now) for time, kind, _ in self._order if kind != "literals")
        return self._now, next(times, None)

    def _follow(self, timed: list[TimedStep]) -> None:
        self._timed, self._simulation = timed, Simulation(self._task, tuple(timed))
        self.steps, self._starts = [each.step for each in timed], [each.start for each in timed]
        order = [self._simulation.instants[place] for place in linearised(self._simulation)]
        self.pending = {owner: None for _, kind, owner in order if kind == "start"}
        self._order = [
            instant
            for instant in order
            if not (instant.kind == "start" and instant.owner in self.started)
            and not (instant.kind == "literals" and instant.owner < self._moments_passed)
        ]

    def _due_starts(self) -> list[int]:
        due, coming = self.times()[1] or 0, (at for at in self._order if at.kind != "literals")
        starts = takewhile(lambda at: at.kind == "start" and at.time <= due, coming)
        return [instant.owner for instant in starts]

    def _time_to_start(self, position: int) -> Fraction:
        is_due = self.shown([position])[0] in self.shown(self._due_starts())
        return max(self._now, self._timed[position].start) if is_due else self._now

    def _finish(self, position: int, at: Fraction | None) -> Move:
        """One that has not been started is taken to have run for as long as planned."""
        step, start, duration = self._timed[position]
        instants = []
        if position not in self.started:
            start = self._time_to_start(position) if at is None else max(self._now, at - duration)
            instants.append(Instant(start, "start", position))
        end = max(self._now, start + duration) if at is None else at
        if self._task.actions[step.action].durative:
            instants.append(Instant(end, "end", position))
        return self._move(instants, end)

    def _move(self, instants: Sequence[Instant], until: Fraction) -> Move:
        """These events, with the timed literals that fall due among them."""
        if until < self._now:
            message = f"the time is {float(self._now):g} already, not {float(until):g}"
            raise InputError.saying(message, "report events in the order in which they happened")
        given = dict.fromkeys(instants)
        due = (at for at in self._order if at.kind == "literals" and at.time <= until)
        literals = [at for at in due if at not in given]
        return Move(sorted([*literals, *given], key=lambda at: at.time), until)

    def _presumed(
        self, news: News, finished: Sequence[int], pinned: Sequence[int]
    ) -> tuple[Fraction, set[int]]:
        """The time, and the actions that began when planned. A pinned one may begin only now."""
        done, now, starts = news.done, news.at and _on_grid(news.at), self._starts
        ends = [start + duration for _, start, duration in self._timed]
        if brief := self.shown(at for at in pinned if not self._simulation.bounds[at]):
            raise InputError.saying(f"{brief[0]} takes no time", "give it as finished")
        begun = {*range(done or 0), *finished}
        if now is None:
            now = max([Fraction(0), *(ends[at] for at in begun), *(starts[at] for at in pinned)])
            now += GAP_TIME * any(ends[at] <= now for at in pinned)
        elif done is None:
            begun |= {at for at, start in enumerate(starts) if start < now}
        elif done and starts[done - 1] > now:
            last = f"action {done}, {self.shown([done - 1])[0]},"
            message = f"{last} starts at {float(starts[done - 1]):g}, after {float(now):g}"
            raise InputError.saying(message, "give a later time, or fewer actions")
        late = {at for at in pinned if not starts[at] <= now < ends[at]}
        begun = {at for at in (*begun, *pinned) if starts[at] <= now}
        while news.at is None and (more := _awaited(self._simulation, begun, now)):
            begun |= more
        return now, begun - late


def _awaited(simulation: Simulation, begun: set[int], now: Fraction) -> set[int]:
    """The other actions with an event that the plan must have before one that is past."""
    past: Modes = {}
    more: set[int] = set()
    for place in reversed(linearised(simulation)):
        time, kind, owner = simulation.instants[place]
        if time > now:
            continue
        modes = merged(simulation.modes[place], simulation.guarded(place))
        if kind != "literals" and owner not in begun and owner not in more:
            if not contested(modes, past):
                continue
            more.add(owner)
        past.update((fact, mode | past.get(fact, 0)) for fact, mode in modes.items())
    return more


def _on_grid(time: Fraction) -> Fraction:
    return Fraction(in_ticks(time), TICKS)
