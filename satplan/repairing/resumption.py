"""The rest of a timed job as a temporal task of its own, and its plans on the job's clock.

An action under way becomes one that must start at time 0, does nothing there, and ends when the
real one will. All others wait for a timed literal that stands for the present.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from satplan.model.formulas import TRUE, And, Atom, Not
from satplan.model.lifted import Action, Case, Effect, Model, Step, TimedLiteral
from satplan.plans.deordering import Net
from satplan.plans.replay import InvalidPlan
from satplan.plans.schedule import Schedule, named_links
from satplan.plans.simulation import TimedStep, replay_timed, timed_steps
from satplan.plans.temporal_net import TimedNet
from satplan.repairing.outcome import Breach
from satplan.semantics.interference import contested
from satplan.semantics.snap import GAP_TIME, Event, EventKind, SnapActions, in_ticks
from satplan.transforms.restrictions import forbidding

_RESUMED = Atom("job resumed")
"""No name in PDDL has a space."""


class Standing(NamedTuple):
    """How a timed plan stands at the time `now`."""

    now: Fraction
    steps: tuple[TimedStep, ...]
    """The unfinished actions. The first `pinned` are under way."""
    pinned: int
    order: tuple[tuple[EventKind, int], ...]
    """The events to come: of a position in `steps`, or of a moment of the whole task."""
    recent: tuple[tuple[Fraction, Event], ...]
    """The events of less than a `GAP_TIME` ago."""
    forbidden: tuple[Atom, ...]
    finished: tuple[str, ...]
    breach: Breach | None = None


def duty(number: int, arguments: tuple[str, ...]) -> Atom:
    """Holds until the action with this number has started."""
    return Atom(f"to do {number}", arguments)


def obliged(model: Model, duties: Sequence[tuple[Action, tuple[str, ...]]]) -> Model:
    """With further actions, each of which must run once, for the given objects."""
    actions, facts = list(model.actions), []
    for number, (action, objects) in enumerate(duties, len(actions)):
        undone = duty(number, tuple(name for name, _ in action.parameters))
        if rest := action.durative:
            # This also tells the planner that others may have to run inside it.
            rest = rest._replace(end_condition=And((rest.end_condition, Not(undone))))
        actions.append(action.extended([undone], [Effect(undone, False)])._replace(durative=rest))
        facts.append(duty(number, objects))
    goal = And((model.goal, *map(Not, facts)))
    return replace(model, actions=tuple(actions), init=(*model.init, *facts), goal=goal)


def from_time(task: Model, now: Fraction, origin: Fraction) -> Model:
    """With the timed literals after `now`, on a clock that starts at `origin`."""
    later = (at for at in task.timed_literals if in_ticks(at.time) > in_ticks(now))
    return replace(task, timed_literals=tuple(at._replace(time=at.time - origin) for at in later))


class Resumption:
    def __init__(self, task: Model, standing: Standing) -> None:
        self.task, self.standing = task, standing
        self._running = running = standing.steps[: standing.pinned]
        self.origin = standing.now - 2 * GAP_TIME * bool(running)
        """The time of the job at which the clock of `model` starts."""
        model = forbidding(standing.forbidden, from_time(task, standing.now, self.origin)).model
        if running:
            waiting = tuple(action.extended([_RESUMED]) for action in model.actions)
            literals = (TimedLiteral(GAP_TIME, _RESUMED, True), *model.timed_literals)
            model = replace(model, actions=waiting, timed_literals=literals)
            model = obliged(model, [(self._rest_of(each), each.step.objects) for each in running])
        self.model, self.instants, self._whole = model, SnapActions(model), SnapActions(task)
        self.steps = [
            Step(len(task.actions) + place, step.objects) if place < len(running) else step
            for place, (step, _, _) in enumerate(standing.steps)
        ]
        """The old plan's, as actions of `model`."""

    def old_events(self) -> list[Event]:
        events = [Event("start", step) for step in self.steps[: len(self._running)]]
        events += [Event("literals", Step(0, ()))] * bool(self._running)
        shift = len(self.instants.moments) - len(self._whole.moments)
        return events + [
            Event(kind, Step(owner + shift, ()) if kind == "literals" else self.steps[owner])
            for kind, owner in self.standing.order
        ]

    def under_way(self, step: Step) -> TimedStep | None:
        """The action whose rest this is."""
        place = step.action - len(self.task.actions)
        return self._running[place] if place >= 0 else None

    def original(self, step: Step) -> Step:
        return running.step if (running := self.under_way(step)) else step

    def held_back(self, timed: TimedNet, planned: Sequence[TimedStep] = ()) -> TimedNet | None:
        """Actions keep clear of the recent events, and start no sooner than `planned`.

        None unless the plan then holds.
        """
        starts: defaultdict[Step, deque[Fraction]] = defaultdict(deque)
        for step, start, _ in planned:
            starts[step].append(start)
        actions = []
        for step, action, floor in zip(
            timed.steps, timed.schedule.actions, self._floors(timed), strict=True
        ):
            floor = max(floor, starts[step].popleft()) if starts[step] else floor
            actions.append(action._replace(release=max(action.release, floor - self.origin)))
        schedule = replace(timed.schedule, actions=tuple(actions))
        for action, times in zip(actions, schedule.times, strict=True):
            if action.deadline is not None and times.earliest > action.deadline:
                return None
        try:
            replay_timed(self.model, timed_steps(timed.steps, schedule))
        except InvalidPlan:
            return None
        return self._in_order_of_starts(timed._replace(schedule=schedule))

    def on_job_clock(self, timed: TimedNet) -> tuple[tuple[Step, ...], Schedule]:
        """As actions of the task. Those under way have their real starts."""
        actions, origin = [], self.origin
        for step, action in zip(timed.steps, timed.schedule.actions, strict=True):
            if running := self.under_way(step):
                start, length = running.start, origin + action.duration - running.start
                actions.append(action._replace(duration=length, release=start, deadline=start))
            else:
                deadline = None if action.deadline is None else action.deadline + origin
                actions.append(action._replace(release=action.release + origin, deadline=deadline))
        steps = tuple(map(self.original, timed.steps))
        return steps, replace(timed.schedule, actions=tuple(actions))

    def _rest_of(self, running: TimedStep) -> Action:
        """One that is overdue ends at once."""
        action, now = self.task.actions[running.step.action], self.standing.now
        assert action.durative
        end = max(running.start + running.duration, now)
        invariant = action.durative.invariant if end > now else TRUE
        return action._replace(
            precondition=Not(_RESUMED),
            effects=(),
            duration=(Case((end - self.origin,)),),
            durative=action.durative._replace(invariant=invariant, longest=end - self.origin),
        )

    def _floors(self, timed: TimedNet) -> list[Fraction]:
        """The soonest start of each action, by the job's clock."""
        now, recent = self.standing.now, self.standing.recent
        floors = [self.origin if self.under_way(step) else now for step in timed.steps]
        coming = [
            (place, event, timed.schedule.actions[place].duration * (event.kind == "end"))
            for place, step in enumerate(timed.steps)
            if recent and not self.under_way(step)
            for event in self._whole.of(step)
        ]
        touches = self._whole.touches([event for _, event in recent] + [e for _, e, _ in coming])
        for (time, _), (past, _, _) in zip(recent, touches, strict=False):
            for (place, _, delay), touch in zip(coming, touches[len(recent) :], strict=True):
                if contested(touch.modes, past):
                    floors[place] = max(floors[place], time + GAP_TIME - delay)
        return floors

    def _in_order_of_starts(self, timed: TimedNet) -> TimedNet:
        """Also leaves out the links on the facts that were added here."""
        schedule = timed.schedule

        def start(place: int) -> tuple[bool, Fraction]:
            running = self.under_way(timed.steps[place])
            return not running, running.start if running else schedule.times[place].earliest

        order = sorted(range(len(timed.steps)), key=start)
        moved: dict[int | None, int] = {old: new for new, old in enumerate(order)}
        edges = [e._replace(source=moved[e.source], target=moved[e.target]) for e in schedule.edges]
        edges.sort(key=lambda edge: (edge.target, edge.source))
        links = tuple(
            link._replace(source=moved.get(link.source), target=moved.get(link.target))
            for link in timed.net.links
            if " " not in link.fact.name
        )
        actions = tuple(schedule.actions[place] for place in order)
        named = named_links(self.task, links)
        schedule = replace(schedule, actions=actions, edges=tuple(edges), links=named)
        steps = tuple(timed.steps[place] for place in order)
        return TimedNet(steps, Net(schedule.edges, schedule.layers, links), schedule)
