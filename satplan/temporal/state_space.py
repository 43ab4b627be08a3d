"""The states of a temporal task: its facts, the actions under way, and their times so far."""

from dataclasses import dataclass
from functools import cache, cached_property

from satplan.grounding.simulator import satisfies
from satplan.model.lifted import Step
from satplan.semantics.interference import READS
from satplan.semantics.snap import Event, watched_by
from satplan.statespace.progression import Progression
from satplan.temporal import stn
from satplan.temporal.snap_task import Running, SnapTask
from satplan.temporal.stn import AT_ZERO, FIRST_START, ZERO, Frontier, StnEdges, TimePoints

MICROSECONDS_PER_PATH, MICROSECONDS_PER_EVENT = 0.05, 15


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """A state, the actions under way, and the STN of the events that led there."""

    state: int
    frontier: Frontier
    running: tuple[Running, ...]
    moments: int
    """How many moments of timed literals have passed."""
    action: int
    parent: "Node | None"
    lapsed: tuple[Running, ...] = ()
    """Those whose invariants are false, so that the next event must coincide with the last."""


class SnapStateSpace:
    """The nodes that snap actions lead to, with dominance pruning. No action overlaps itself."""

    def __init__(self, task: SnapTask, gap: int, hurried: bool) -> None:
        """With `hurried`, a state that is reached sooner is new even if no deadline is left."""
        self.task, self.gap, self.points, self._hurried = task, gap, TimePoints(gap), hurried
        self.progression = Progression(task.scope.simulator, task.scope.task.costs)
        self.root = Node(task.scope.simulator.init, AT_ZERO, (), 0, -1, None)
        self.missed_overlap = False
        """Whether an action that might gain from it was kept from overlapping itself."""
        self.stored = 1
        self._known: dict[int, list[Frontier]] = {self.root.state: [AT_ZERO]}
        self._edges, self._has_choices = cache(self._linked), cache(task.instants.has_choices)

    def is_goal(self, node: Node) -> bool:
        over = not node.running and node.moments == len(self.task.instants.moments)
        return over and satisfies(node.state, self.task.scope.simulator.goal)

    def opens(self, action: int) -> bool:
        """Whether it is a start that leaves its action under way."""
        first, *rest = self.task.events[action]
        return first.kind == "start" and not rest and self.task.instants.is_durative(first)

    def events(self, node: Node) -> list[Event]:
        actions = []
        while node.parent:
            actions.append(node.action)
            node = node.parent
        return [event for action in reversed(actions) for event in self.task.events[action]]

    def child(self, node: Node, action: int, state: int) -> Node | None:
        """The node after the action; None if that breaks an invariant or cannot be in time."""
        task, running = self.task, node.running
        first, *rest = task.events[action]
        if task.touches[first].lengths is None:
            return None
        # Some event of the happening ends a lapsed action or restores its invariant: it goes next.
        due = node.lapsed[0] if node.lapsed else None
        if due and action != due.end and not self._writes_to(first, due):
            return None
        if first.kind == "end":
            running = tuple(other for other in running if other.end != action)
        others, point = running, FIRST_START - action
        if self.opens(action):
            if (own := task.running.get(first.step)) is None:
                return None
            if own in running:
                self.missed_overlap |= task.may_gain_from_overlap(action, own.end)
                return None
            running, point = (*running, own), own.point
        lapsed = tuple(each for each in running if not satisfies(state, each.invariant))
        if not all(
            each in node.lapsed or (each.lapses_late if each in others else each.lapses_early)
            for each in lapsed
        ):
            return None
        # The state inside a compressed action is not seen, so its start must not touch these.
        if rest and any(self._writes_to(first, each) for each in others):
            return None
        watched = tuple(each.event for each in others if self._has_choices(each.event.step))
        frontier: Frontier | None = node.frontier
        if lapsed and not node.lapsed:
            frontier = stn.happening_begun(node.frontier)
        coincides = bool(lapsed or node.lapsed)
        for event in task.events[action]:
            edges = self._edges(event, watched, coincides)
            frontier = frontier and self._after(frontier, event, point, edges)
        if frontier and coincides:
            ended = stn.happening_ended(frontier)
            frontier = ended and (frontier if lapsed else ended)
        moments = node.moments + (first.kind == "literals")
        if frontier is None or self._is_late(frontier, running, moments):
            return None
        return Node(state, frontier, running, moments, action, node, lapsed)

    def visits(self, node: Node) -> int:
        """0 if a known node can do all that this one can; else how many now share its state."""
        from_zero = self._hurried or node.moments < len(self.task.instants.moments)
        known, new = self._known.setdefault(node.state, []), node.frontier
        self.progression.work += len(known) * len(new[ZERO]) * MICROSECONDS_PER_PATH
        if any(stn.dominates(old, new, from_zero) for old in known):
            return 0
        known[:] = [old for old in known if not stn.dominates(new, old, from_zero)] + [new]
        self.stored += 1
        return len(known)

    def earliest_end(self, frontier: Frontier, running: Running, source: int) -> int:
        waits = self._edges(running.event, (), False).waits
        return stn.wait(frontier[source], [*waits, (running.point, running.lengths[0])])

    def _writes_to(self, event: Event, running: Running) -> bool:
        modes, guarded = self.task.touches[event].modes, self.task.touches[running.event].guarded
        return any(modes.get(fact, READS) != READS for fact in guarded)

    def _after(
        self, frontier: Frontier, event: Event, point: int, edges: StnEdges
    ) -> Frontier | None:
        instants = self.task.instants
        self.progression.work += MICROSECONDS_PER_EVENT * len(frontier)
        if event.kind == "start":
            return stn.opened(frontier, edges, point if instants.is_durative(event) else None)
        if event.kind == "end":
            lengths = self.task.touches[event].lengths
            return lengths and stn.closed(frontier, edges, point, *lengths)
        time = instants.moments[event.step.action].time
        return stn.closed(frontier, edges, ZERO, time, time)

    def _is_late(self, frontier: Frontier, running: tuple[Running, ...], moments: int) -> bool:
        """Ends and timed literals must come, and what they wait for only gets later."""
        if stn.wait(frontier[ZERO], self._deadlines[moments]) > 0:
            return True
        for each in running:
            # An end that would break another's invariant has to wait for that other's end.
            true, false = each.sets
            inner = (o for o in running if true & o.invariant.false or false & o.invariant.true)
            end = max(self.earliest_end(frontier, other, each.point) for other in (each, *inner))
            if end > each.lengths[1]:
                return True
        return False

    @cached_property
    def _deadlines(self) -> list[list[tuple[int, int]]]:
        """After each number of moments, the waits of those to come, less their times."""
        nearest: dict[int, int] = {}
        deadlines: list[list[tuple[int, int]]] = [[]]
        for index, moment in reversed(list(enumerate(self.task.instants.moments))):
            waits = self._edges(Event("literals", Step(index, ())), (), False).waits
            nearest |= {point: lag - moment.time for point, lag in waits}
            deadlines.append(list(nearest.items()))
        return deadlines[::-1]

    def _linked(self, event: Event, watched: tuple[Event, ...], coincides: bool) -> StnEdges:
        touches = self.task.touches
        guarded = watched_by(touches[event], [touches[other].guarded for other in watched])
        return self.points.edges(touches[event].modes, guarded, event.kind == "literals", coincides)
