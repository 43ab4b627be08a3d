"""A plan that is being carried out, and the state of the world as far as it is known."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from satplan.model.formulas import And, Atom
from satplan.model.lifted import Model, Step
from satplan.model.source import InputError, Source
from satplan.plans.deordering import Edge, deorder
from satplan.plans.readings import Readings
from satplan.plans.replay import InvalidPlan, Trace, replay
from satplan.plans.validation import WrittenPlan
from satplan.repairing.knowledge import Knowledge, not_to_come, not_under_way, too_many_done
from satplan.repairing.outcome import Breach, Remainder
from satplan.semantics.actions import Interpreter
from satplan.semantics.expressions import durations_of, states_durations
from satplan.transforms.restrictions import is_forbidden


class _Frontier:
    """The unfinished actions that wait for no other."""

    def __init__(self, edges: Iterable[Edge], pending: dict[int, Step]) -> None:
        self.awaited: dict[int, set[int]] = {position: set() for position in pending}
        self._followers: defaultdict[int, list[int]] = defaultdict(list)
        for source, target, *_ in edges:
            if source in pending:
                self.awaited[target].add(source)
                self._followers[source].append(target)
        self.free = {position for position, others in self.awaited.items() if not others}

    def release(self, position: int) -> None:
        self.free.remove(position)
        for follower in self._followers[position]:
            self.awaited[follower].remove(position)
            if not self.awaited[follower]:
                self.free.add(follower)


class Execution(Knowledge):
    """The plan need not be valid."""

    def __init__(self, model: Model, plan: Source) -> None:
        super().__init__(model)
        self.adopt(_steps_of(model, plan), 0)

    def adopt(self, steps: Sequence[Step], pinned: int) -> None:
        """Follows these actions from now on. The first `pinned` are under way."""
        self._run = Interpreter(self.model)
        self._steps = tuple(steps)
        self._pending = dict(enumerate(steps))
        self._started = dict.fromkeys(range(pinned))
        vars(self).pop("_frontier", None)

    @property
    def model(self) -> Model:
        """The task that remains."""
        return self.task

    @property
    def remaining(self) -> tuple[str, ...]:
        return self._shown(self._order())

    @property
    def is_over(self) -> bool:
        return not self._pending

    @property
    def under_way(self) -> tuple[str, ...]:
        return self._shown(self._started)

    @property
    def ready(self) -> tuple[str, ...]:
        return self._shown(filter(self._can_run, sorted(self._frontier.free - set(self._started))))

    def advance(self, count: int) -> None:
        """Finishes the first actions of a plan that has not begun."""
        if count > len(self._steps):
            raise too_many_done(count, len(self._steps))
        for position in range(count):
            self._perform(position)

    def in_plan_order(self, actions: Iterable[str]) -> list[str]:
        """An action that is given twice stands for its first two occurrences."""
        places: defaultdict[Atom, list[int]] = defaultdict(list)
        for position, step in reversed(self._pending.items()):
            places[self._task.call(step)].append(position)
        found = [((places[self._names.call(text)] or [-1]).pop(), text) for text in actions]
        return [text for _, text in sorted(found)]

    def start(self, action: str) -> None:
        free = sorted(self._frontier.free, key=lambda at: (at in self._started, at))
        if not self._can_run(position := self._locate(action, free)):
            raise self._impossible(position)
        self._started[position] = None

    def abandon(self, action: str) -> None:
        shown = self._named(action)
        if shown not in self.under_way:
            raise not_under_way(shown)
        del self._started[self._locate(shown, list(self._started))]

    def finish(self, action: str) -> None:
        position = self._locate(action, [*self._started, *sorted(self._frontier.free)])
        self._perform(position)
        self._frontier.release(position)

    def observe(self, facts: Iterable[str]) -> bool:
        """Whether any of them was news."""
        news, types = self._take_in(facts), self._task.types
        for fact, value in news:
            if value:
                self._task = self._names.admitting(self._task, fact)
        # Static facts and types decide what each action touches, and so the net.
        if types != self._task.types or any(self._task.is_static(fact) for fact, _ in news):
            self.adopt([self._pending[at] for at in self._order()], len(self._started))
        return bool(news)

    def remainder(self) -> Remainder:
        """Replays the rest: links alone miss facts that a universal condition never met."""
        model, steps = self.model, [self._pending[position] for position in self._order()]
        breach = self._breach(model, steps)
        if breach and not all(map(Readings(model).only, (model.call(s) for s in steps))):
            # Another of a table's alternatives may fit the new state.
            steps = _steps_of(model, Source("", "\n".join(self.remaining)))
            if (breach := self._breach(model, steps)) is None:
                self.adopt(steps, len(self._started))
        return Remainder(tuple(steps), len(self._started), tuple(self._forbidden), breach)

    def _breach(self, model: Model, steps: list[Step]) -> Breach | None:
        for step in steps[len(self._started) :]:
            if is_forbidden(self._forbidden, model, step):
                return Breach(model.show_step(step), None)
        try:
            replay(model, steps)
        except InvalidPlan as invalid:
            supplier = None if invalid.cause else self._suppliers.get(invalid.fact)
            return Breach(invalid.action, invalid.fact, supplier)
        return None

    @cached_property
    def _frontier(self) -> _Frontier:
        model, steps = self._run.model, self._steps
        # The order does not depend on what the actions changed, so a broken plan has one too.
        bare = Trace(steps, Fraction(0), ((),) * len(steps), ())
        durations = durations_of(model, steps) if states_durations(model) else None
        return _Frontier(deorder(model, bare, durations).edges, self._pending)

    def _order(self) -> list[int]:
        return list(self._started | dict.fromkeys(self._pending))

    def _shown(self, positions: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._task.show_step(self._steps[position]) for position in positions)

    def _can_run(self, position: int) -> bool:
        step = self._steps[position]
        banned = is_forbidden(self._forbidden, self._task, step)
        changes = None if banned else self._run.attempt(step)
        self._run.undo(changes or ())
        return changes is not None

    def _locate(self, action: str, positions: list[int]) -> int:
        for position in positions:
            if self._task.show_step(self._steps[position]) == action:
                return position
        shown = self._named(action)
        if shown != action:
            return self._locate(shown, positions)
        for position, awaited in self._frontier.awaited.items():
            if awaited and self._shown([position]) == (shown,):
                first = ", ".join(self._shown(sorted(awaited)))
                raise InputError.saying(
                    f"{shown} has to wait for {first}", "give those as done too"
                )
        raise not_to_come(shown)

    def _perform(self, position: int) -> None:
        step = self._steps[position]
        if (changes := self._run.attempt(step)) is None:
            raise self._impossible(position)
        self._record(changes, self._task.show_step(step))
        del self._pending[position]
        self._started.pop(position, None)

    def _impossible(self, position: int) -> Exception:
        step = self._steps[position]
        try:
            replay(replace(self.model, goal=And(())), [step])
            why = "it is forbidden"
        except InvalidPlan as invalid:
            why = f"it needs {invalid.fact}"
        message = f"{self._task.show_step(step)} cannot run: {why}"
        return InputError.saying(
            message, "is this the plan of this task, and was the action really done?"
        )


def _steps_of(model: Model, plan: Source) -> list[Step]:
    """Where a line has several readings: those that make the plan valid, or else the nearest."""
    written, readings = WrittenPlan(model, plan), Readings(model)
    if written.is_unambiguous:
        return [step for line in written.lines if (step := readings.only(line.call))]
    if trace := written.judge()[1]:
        return list(trace.steps)
    run, steps = Interpreter(model), []
    for line in written.lines:
        step = readings.nearest(line.call, run)
        assert step, "the plan was read, so each line has a reading"
        run.attempt(step)
        steps.append(step)
    return steps
