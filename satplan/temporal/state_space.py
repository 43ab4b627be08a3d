"""The states of a temporal task: its facts and numbers, the runs under way, and their times so far.

An action may overlap itself without limit, so only so many of its runs are followed. Runs with one
timing are taken to end in the order of their starts: swapping two ends keeps any plan valid.

For a proof, further runs become a *crowd*, as in a counter abstraction. Those between the oldest
runs and the newest lose their times and their number, and may end at will until the newest does.
That admits every plan and leaves finitely many states, but a goal that it reaches may be no plan.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

from satplan.grounding.numbers import Number
from satplan.grounding.simulator import satisfies
from satplan.model.formulas import Atom
from satplan.model.lifted import Step
from satplan.semantics.interference import READS
from satplan.semantics.snap import ENDLESS, TICKS, Event, watched_by
from satplan.statespace.label_correcting import state_variables
from satplan.statespace.progression import Progression
from satplan.temporal import stn
from satplan.temporal.snap_task import SnapTask, Split, Timing
from satplan.temporal.stn import AT_ZERO, FIRST_START, ZERO, Frontier, StnEdges, TimePoints

MICROSECONDS_PER_PATH, MICROSECONDS_PER_EVENT = 0.05, 15
FINE = 1 << 40
"""No search gets to a sequence of so many events, so their gaps never add up to a tick."""
MOST_DRIFT = 10
"""A crowd could change a number for ever, so after this many changes the node is cut."""


class Doubt(IntEnum):
    """How far a node may be from the start of a real plan."""

    NONE = 0
    CROWDED = 1
    CUT = 2
    """It is past what the space follows, so any plan may lie beyond it."""


class Run(NamedTuple):
    """A split action that has started and not ended."""

    point: int
    step: Step
    timing: Timing
    crowded: bool = False
    """Whether a crowd may end before it."""


class Move(NamedTuple):
    action: int
    state: int
    ended: Run | None = None
    of_crowd: bool = False
    """Whether what ends is not that run, but one of the crowd before it."""


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """A state, the runs under way, and the STN of the events that led there."""

    state: int
    frontier: Frontier
    runs: tuple[Run, ...] = ()
    moments: int = 0
    """How many moments of timed literals have passed."""
    action: int = -1
    timing: Timing | None = None
    """Of the run that the action started or ended."""
    parent: "Node | None" = None
    lapsed: tuple[Split, ...] = ()
    """Those whose invariants are false, so that the next event must coincide with the last."""
    spent: Number = 0
    """The weights of the actions so far; or if the task has its metric, that at time zero."""
    doubt: Doubt = Doubt.NONE
    drift: int = 0
    """How often a crowd has changed numbers."""
    has_overlapped: bool = False
    """Whether an action overlapped itself on the way here."""

    @property
    def overlaps(self) -> int:
        """How many runs are beside an earlier one of their action."""
        return len(self.runs) - len({run.step for run in self.runs})


class SnapStateSpace:
    """The nodes that snap actions lead to, with dominance pruning."""

    def __init__(
        self,
        task: SnapTask,
        gap: int,
        hurried: bool,
        most_runs: int,
        crowds: bool = False,
        weights: Sequence[int] = (),
    ) -> None:
        """With `hurried`, a state that is reached sooner is new even if no deadline is left.

        With `weights`, one for each action, so is a state that is reached for less. A `gap` of 0
        stands for any gap at all: paths are then in `FINE` parts of a tick, and the gap is one.
        """
        self.task, self.gap, self.points, self._hurried = task, gap, TimePoints(gap or 1), hurried
        self._tick = 1 if gap else FINE
        self._most_runs, self._crowds, self._weights = most_runs, crowds and most_runs > 1, weights
        self._in_turn = crowds and hurried
        self._simulator = simulator = task.scope.simulator
        self.progression = Progression(simulator, task.scope.task.costs)
        numbers = task.scope.task.numbers
        self._kept = state_variables(numbers) if numbers and numbers.metric is not None else None
        """With a metric, the variables that do not just add it up."""
        self.root = Node(simulator.init, AT_ZERO, spent=simulator.metric(simulator.init))
        self.stored, self._counted = 1, 0.0
        self._known = {self._key(self.root): [self.root]}
        self._edges, self._may_gain = cache(self._linked), cache(task.may_gain_from_overlap)

    def uncounted_work(self) -> float:
        """The microseconds since this was last asked."""
        work, self._counted = self.progression.work - self._counted, self.progression.work
        return work

    def is_goal(self, node: Node) -> bool:
        over = not node.runs and node.moments == len(self.task.instants.moments)
        return over and satisfies(node.state, self._simulator.goal)

    def opens(self, action: int) -> bool:
        """Whether it is a start that leaves its action under way."""
        first, *rest = self.task.events[action]
        return first.kind == "start" and not rest and self.task.instants.is_durative(first)

    def events(self, node: Node) -> list[Event]:
        events = []
        while node.parent:
            ticks = None
            # A duration between two ticks is left for the replay to round.
            if (timing := node.timing) and (timing.duration or 0) * TICKS % 1 == 0:
                ticks = timing.least
            events += [
                each._replace(duration=ticks) for each in self.task.events[node.action][::-1]
            ]
            node = node.parent
        return events[::-1]

    def moves(self, node: Node) -> Iterator[Move]:
        task = self.task
        for action, state in self.progression.successors(node.state):
            kind, step, _ = task.events[action][0]
            if kind != "end":
                yield Move(action, state)
                continue
            own = [run for run in node.runs if run.step == step]
            for run in {run.timing: run for run in reversed(own)}.values():
                before = (
                    task.remembering(node.state, step, run.timing.duration) if own[1:] else None
                )
                after = state if before is None else self._simulator.apply(before, action)
                if after is not None:
                    yield Move(action, self._going_on(after, [o for o in own if o != run]), run)
                    if run.crowded:
                        yield Move(action, self._going_on(after, own), run, of_crowd=True)

    def child(self, node: Node, move: Move) -> Node | None:
        """The node after the move; None if that breaks an invariant or cannot be in time."""
        task, runs, doubt = self.task, node.runs, node.doubt
        action, state, run, of_crowd = move
        first, *rest = task.events[action]
        if (lengths := task.touches[first].lengths) is None:
            return None
        # Some event of the happening ends a lapsed action or restores its invariant: it goes next.
        due = node.lapsed[0] if node.lapsed else None
        if due and action != due.end and not self._writes_to(first, due):
            return None
        if run and not of_crowd:
            runs = tuple(other for other in runs if other is not run)
        others = going = [task.splits[step] for step in dict.fromkeys(each.step for each in runs)]
        if self.opens(action):
            if (run := self._started(node, action)) is None:
                return None
            if 0 < run.timing.most < self.gap:
                # Its start and its end cannot keep the gap, and a plan need not.
                run, doubt = run._replace(timing=run.timing._replace(most=ENDLESS)), Doubt.CUT
            runs, own = (*runs, run), task.splits[run.step]
            going = others if own in others else [*others, own]
        lapsed = tuple(each for each in going if not satisfies(state, each.invariant))
        if not all(
            each in node.lapsed or (each.lapses_late if each in others else each.lapses_early)
            for each in lapsed
        ):
            return None
        # The state inside a compressed action is not seen, so its start must not touch these.
        if rest and any(self._writes_to(first, each) for each in others):
            return None
        watched = tuple(each.event for each in others if task.instants.has_choices(each.event.step))
        frontier: Frontier | None = node.frontier
        if lapsed and not node.lapsed:
            frontier = stn.happening_begun(node.frontier)
        coincides = bool(lapsed or node.lapsed)
        timed = run or Run(FIRST_START - action, first.step, Timing(*lengths))
        for event in task.events[action]:
            edges = self._edges(event, watched, coincides)
            frontier = frontier and self._after(frontier, event, None if of_crowd else timed, edges)
        if frontier and coincides:
            ended = stn.happening_ended(frontier)
            frontier = ended and (frontier if lapsed else ended)
        moments = node.moments + (first.kind == "literals")
        if frontier is None or self._is_late(frontier, runs, moments):
            return None
        further, drift, overlapped = Doubt.NONE, node.drift, node.has_overlapped
        if run and task.splits[run.step] in others:
            overlapped = True
            frontier, runs, further = self._followed(frontier, runs, run)
        drift += bool((further or of_crowd) and (state ^ node.state) >> task.scope.task.fact_count)
        doubt = Doubt.CUT if drift > MOST_DRIFT else max(doubt, further)
        spent = node.spent + self._weights[action] if self._weights else 0
        spent = spent if self._kept is None else self._simulator.metric(state)
        timing = run and run.timing
        return Node(
            state,
            frontier,
            runs,
            moments,
            action,
            timing,
            node,
            lapsed,
            spent,
            doubt,
            drift,
            overlapped,
        )

    def visits(self, node: Node) -> int:
        """0 if a known node can do all that this one can; else how many now share its state."""
        from_zero = self._hurried or node.moments < len(self.task.instants.moments)

        def dominates(one: Node, other: Node) -> bool:
            is_ahead = one.spent <= other.spent and one.doubt <= other.doubt
            return is_ahead and stn.dominates(one.frontier, other.frontier, from_zero)

        known = self._known.setdefault(self._key(node), [])
        self.progression.work += len(known) * len(node.frontier[ZERO]) * MICROSECONDS_PER_PATH
        if any(dominates(old, node) for old in known):
            return 0
        known[:] = [old for old in known if not dominates(node, old)] + [node]
        self.stored += 1
        return len(known)

    def is_superseded(self, node: Node) -> bool:
        """Whether a node that was visited later can do all that this one can."""
        return node not in self._known[self._key(node)]

    def earliest_end(self, frontier: Frontier, run: Run, source: int) -> int:
        waits = self._edges(self.task.splits[run.step].event, (), False).waits
        return stn.wait(frontier[source], [*waits, (run.point, run.timing.least * self._tick)])

    def _key(self, node: Node) -> Hashable:
        state: Hashable = node.state
        if self._kept is not None:
            values, facts = self._simulator.values(node.state), self.task.scope.task.state_size
            state = node.state & (1 << facts) - 1, *[values[at] for at in self._kept]
        return (state, frozenset(node.runs)) if node.runs else state

    def _point(self, step: Step, earlier: int) -> int:
        """The point of a run's start, with so many earlier runs of its action under way."""
        return FIRST_START - self.task.splits[step].end - earlier * len(self.task.events)

    def _going_on(self, state: int, runs: list[Run]) -> int:
        """The state after an end, with these runs of its action still under way."""
        if not runs:
            return state
        _, step, timing, _ = runs[-1]
        state = self.task.remembering(state, step, timing.duration)
        return state | 1 << self.task.fact_under_way(step)

    def _started(self, node: Node, start: int) -> Run | None:
        step = self.task.events[start][0].step
        if (split := self.task.splits.get(step)) is None:
            return None
        earlier = sum(run.step == step for run in node.runs)
        if earlier and not self._may_gain(start, split.end):
            return None
        timing = self.task.timing(start, node.state)
        return timing and Run(self._point(step, earlier), step, timing)

    def _followed(
        self, frontier: Frontier, runs: tuple[Run, ...], changed: Run
    ) -> tuple[Frontier, tuple[Run, ...], Doubt]:
        """With no more runs of that one's action than are followed, numbered from the oldest."""
        step, most, doubt = changed.step, self._most_runs, Doubt.NONE
        own = [run for run in runs if run.step == step]
        alike = [run for run in own if run.timing == changed.timing]
        starts: dict[int, int | None] = {}
        if self._crowds and len(alike) > most:
            own.remove(alike[-2])
            starts[alike[-2].point], doubt = None, Doubt.CROWDED
            own[-1] = own[-1]._replace(crowded=True)
        if len(own) > most * (1 + self._crowds):
            return frontier, runs, Doubt.CUT
        placed = [run._replace(point=self._point(step, at)) for at, run in enumerate(own)]
        starts |= {old.point: new.point for old, new in zip(own, placed, strict=True) if old != new}
        runs = (*(run for run in runs if run.step != step), *placed)
        return stn.renumbered(frontier, starts) if starts else frontier, runs, doubt

    def _writes_to(self, event: Event, split: Split) -> bool:
        modes, guarded = self.task.touches[event].modes, self.task.touches[split.event].guarded
        return any(modes.get(fact, READS) != READS for fact in guarded)

    def _after(
        self, frontier: Frontier, event: Event, run: Run | None, edges: StnEdges
    ) -> Frontier | None:
        instants = self.task.instants
        paths = len(frontier[ZERO]) * MICROSECONDS_PER_PATH
        self.progression.work += (MICROSECONDS_PER_EVENT + paths) * len(frontier)
        if event.kind == "literals":
            time = instants.moments[event.step.action].time * self._tick
            return stn.closed(frontier, edges, ZERO, time, time)
        if run is None or not instants.is_durative(event):
            return stn.opened(frontier, edges, None)
        if event.kind == "start":
            return stn.opened(frontier, edges, run.point)
        least, most, _ = run.timing
        return stn.closed(frontier, edges, run.point, least * self._tick, most * self._tick)

    def _is_late(self, frontier: Frontier, runs: tuple[Run, ...], moments: int) -> bool:
        """Ends and timed literals must come, and what they wait for only gets later."""
        paths, splits = frontier[ZERO], self.task.splits
        for point in paths.keys() & self._deadlines.keys():
            deadlines = self._deadlines[point]
            at = bisect_left(deadlines, (moments,))
            if at < len(deadlines) and paths[point] > deadlines[at][1]:
                return True
        guards = [(run, splits[run.step].invariant) for run in runs]
        for run in runs:
            # An end that would break another's invariant has to wait for that other's end.
            true, false = splits[run.step].sets
            inner = (other for other, kept in guards if true & kept.false or false & kept.true)
            end = max(self.earliest_end(frontier, other, run.point) for other in (run, *inner))
            if end > run.timing.most * self._tick:
                return True
        return False

    @cached_property
    def _deadlines(self) -> dict[int, list[tuple[int, int]]]:
        """For each point, the moments that wait for it, each with the time that this leaves it."""
        deadlines = defaultdict(list)
        for index, moment in enumerate(self.task.instants.moments):
            for point, lag in self._edges(Event("literals", Step(index, ())), (), False).waits:
                deadlines[point].append((index, moment.time * self._tick - lag))
        return deadlines

    def _linked(self, event: Event, watched: tuple[Event, ...], coincides: bool) -> StnEdges:
        touches = self.task.touches
        guarded = watched_by(touches[event], [touches[other].guarded for other in watched])
        edges = self.points.edges(
            touches[event].modes, guarded, event.kind == "literals", coincides
        )
        split = self.task.splits.get(event.step) if event.kind != "literals" else None
        if self._in_turn and split and self.task.scope.task.numbers:
            # Otherwise runs that follow each other could overlap in time, and add up without end.
            ended = self.points.writes(Atom(f"end {split.end}"), True)[0]
            if event.kind == "start":
                return edges._replace(waits=[*edges.waits, (ended, 0)])
            return edges._replace(marks=[*edges.marks, ended])
        return edges
