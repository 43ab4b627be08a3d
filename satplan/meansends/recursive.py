"""Means-ends analysis (Newell and Simon): reach an operator's preconditions, apply it, and go on.

The double recursion is kept as linked frames, so it has no depth limit, and one loop can take the
open choices depth-first or breadth-first.

Only work that must fail is skipped, so the plans are those of the textbook's Prolog program, in
its order, until a call comes round to itself. That program never returns from there. This one
starts again, and now refuses to need a fact in order to get that same fact, which ends most
wandering. If that fails, it takes up the choices that it had left open.

Numbers may never come round. So a branch is put off at a setback: where an operator has not moved
its comparison the right way, the same differences are back and no nearer, or the plan has a cycle.
Setbacks are taken up when nothing else is left, and they and all choices have a limit.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from random import Random

from satplan.meansends.choices import Choice, Chooser, Reachability, Recommendation
from satplan.meansends.gaps import Gaps
from satplan.meansends.goals import Differences, Goal, Goals
from satplan.meansends.moves import Moves
from satplan.meansends.patterns import Difference
from satplan.meansends.reasoning import DeadEnd
from satplan.meansends.states import INITIAL, LiftedStates
from satplan.meansends.tracing import Applied, Frame, Invocation, Solution, Tracer, Why
from satplan.model.formulas import Formula
from satplan.model.lifted import Model, Step
from satplan.semantics.support import blame, show_formula

FIRST_PAUSE = 64
MOST_CHOICES_BETWEEN_PAUSES = 4096
MAX_CHOICES, MAX_SETBACKS = 50_000, 1_000
"""Where numbers change. The first allows plans of tens of thousands of actions."""


class RecursiveSolver:
    def __init__(
        self, model: Model, breadth_first: bool = False, listing: bool = False, trace: bool = False
    ) -> None:
        """Unless it is `listing` solutions, two ways to one state count as one."""
        moves = Moves(model)
        model = moves.model
        self.choices = 0
        self.limit = ""
        """The one at which it stopped, if any."""
        self._model, self._breadth_first, self._listing = model, breadth_first, listing
        self._states = LiftedStates(model)
        self._goals = Goals(self._states)
        self._gaps = Gaps(self._states)
        self.tracer = Tracer(self._states, trace)
        self._chooser = Chooser(self._states, self._goals, moves, self._gaps)
        self._reachability = Reachability(moves, self._gaps)
        self._setbacks: deque[tuple[Invocation, bool]] = deque()
        """Each with whether it closed a cycle, and so was put off before it was looked at."""
        self._soonest = {INITIAL: 0}
        self._taken_up = 0
        random = Random(0)
        self._hashes: defaultdict[Step, int] = defaultdict(lambda: random.getrandbits(64))
        self._diagnosed: set[Difference] = set()
        self._goal = self._goals.goal(model.goal, {})
        self._numbers: dict[Formula, int] = {}
        self._has_looped = False
        self._fruitless: set[Goal] = set()
        """The goals tried in `_fruitless_state` since an operator was last applied."""
        self._fruitless_state = INITIAL

    def solutions(self) -> Iterator[Solution | None]:
        """None is a pause, in which the caller can report."""
        if self._goal is None:
            return
        frontier = deque([self._branches(Invocation(Frame(self._goal), INITIAL))])
        end, drop = (0, frontier.popleft) if self._breadth_first else (-1, frontier.pop)
        may_start_again, next_pause = not self._breadth_first, FIRST_PAUSE
        while frontier or self._setbacks:
            if limit := self._limit_reached(needs_setback=not frontier):
                self.limit = limit
                return
            if not frontier:
                frontier.append(self._taking_up(*self._setbacks.popleft()))
            if may_start_again and self._has_looped:
                may_start_again = False
                self._fruitless.clear()
                self.tracer.note(0, "start_again", "without circular goals")
                frontier.append(self._branches(Invocation(Frame(self._goal), INITIAL)))
            branch = next(frontier[end], None)
            if branch is None:
                drop()
            elif isinstance(branch, Solution):
                yield branch
            else:
                frontier.append(self._branches(branch))
                self.choices += 1
                if self.choices == next_pause:
                    next_pause += min(next_pause, MOST_CHOICES_BETWEEN_PAUSES)
                    yield None

    def dead_end(self) -> DeadEnd | None:
        if self._goal is not None:
            return self.tracer.dead_end()
        model, states = self._model, self._states
        culprit = blame(states.queries, model.goal, states.world, {})
        return DeadEnd(show_formula(model, *culprit), Why.NO_OPERATOR.value)

    def _limit_reached(self, needs_setback: bool) -> str:
        if self.choices >= MAX_CHOICES and self._model.varying:
            return f"{MAX_CHOICES:,} choices"
        return (
            f"{MAX_SETBACKS:,} setbacks" if needs_setback and self._taken_up >= MAX_SETBACKS else ""
        )

    def _taking_up(self, call: Invocation, cycle: bool) -> Iterator[Invocation | Solution]:
        assert call.done
        self._taken_up += 1
        self._fruitless.clear()
        self._states.enter(call.state)
        self.tracer.note_choice(call.frame.depth, "take_up", call.done.choice)
        yield from (
            self._branches(call)
            if cycle
            else self._reductions(call, self._goals.differences(call.frame.goal))
        )

    def _branches(self, call: Invocation) -> Iterator[Invocation | Solution]:
        """Applies the operators whose preconditions are met, up to the next choice."""
        while True:
            frame, state, done, _ = call
            if done and call.is_mid_sequence():
                choice = done.choice
                yield from self._tries(call, Recommendation(choice.differences, choice.later))
                return
            self._states.enter(state)
            differences = self._goals.differences(frame.goal)
            if self._is_repeat(call, differences):
                return
            if differences and (setback := self._setback(call, differences)):
                self.tracer.note_dead_end(frame, *setback)
                self._setbacks.append((call, False))
                return
            if differences:
                yield from self._reductions(call, differences)
                return
            if frame.caller is None or frame.choice is None:
                self.tracer.note(0, "solved", "the task")
                yield self.tracer.solution(done)
                return
            frame.ends.add(state)
            outer, choice = frame.caller.frame, frame.choice
            self._fruitless.clear()
            if isinstance(after := self._states.apply(choice.step), str):
                detail = f": {self._model.show_step(choice.step)} needs {after}"
                self.tracer.note_dead_end(outer, choice.differences[0], Why.NO_RESULT, detail)
                return
            self.tracer.note_applied(outer.depth, choice)
            length, multiset = (done.length + 1, done.multiset) if done else (1, 0)
            if self._listing and self._model.varying:
                multiset += self._hashes[choice.step]
            done = Applied(choice, outer.depth, done, after, length, multiset)
            call = Invocation(outer, after, done, frame.caller)
            if self._model.varying and self._closes_cycle(done) and not choice.later:
                self.tracer.note_dead_end(outer, choice.differences[0], Why.CYCLE)
                self._setbacks += [] if after in outer.states else [(call, True)]
                return

    def _closes_cycle(self, done: Applied) -> bool:
        """Looks back no further than the fewest actions that have ever led to this state."""
        state, earlier = done.state, done.before
        soonest = self._soonest[state] = min(self._soonest.get(state, done.length), done.length)
        while earlier and earlier.length >= soonest:
            if earlier.state == state:
                return True
            earlier = earlier.before
        return soonest == 0

    def _setback(self, call: Invocation, differences: Differences) -> tuple[Difference, Why] | None:
        """Breadth-first needs none of these, since no branch can keep it from the others."""
        gaps, (frame, state, done, start) = self._gaps, call
        if not (self._model.varying and done and start) or self._breadth_first:
            return None
        while start.earlier and start.is_mid_sequence():
            start = start.earlier
        aimed = done.choice.differences
        if all(gaps.is_numeric(each) and each in differences for each in aimed):
            moved = any(gaps.moved_the_right_way(each, start.state, state) for each in aimed)
            self._states.enter(state)
            return None if moved else (aimed[0], Why.WRONG_WAY)
        left = tuple(differences)
        widths = [gaps.width(each, state) for each in left if gaps.is_numeric(each)]
        least = frame.widths.get(key := (state.facts, left))
        frame.widths[key] = widths if least is None else list(map(min, widths, least))
        return (left[0], Why.NO_NEARER) if frame.widths[key] == least else None

    def _reductions(self, call: Invocation, differences: Differences) -> Iterator[Invocation]:
        frame, out_of_reach = call.frame, self._reachability.is_out_of_reach
        doomed = differences.first_required(out_of_reach) if self._has_looped else None
        if obstacle := self._obstacle(call, differences, doomed):
            self.tracer.note_dead_end(frame, *obstacle)
            return
        if self._was_fruitless(call):
            self.tracer.note(frame.depth, "dead_end", "that was met before")
            return
        recommended = self._chooser.recommendations(differences, call.state)
        if doomed:
            # The frame must fail. Its cause is followed down once, to find the deepest one.
            self._diagnosed.add(doomed)
            recommended = (each for each in recommended if doomed in each.differences)
        branch = None
        for recommendation in recommended:
            for branch in self._tries(call, recommendation):
                yield branch
        if branch is None:
            self.tracer.note_dead_end(frame, doomed or next(iter(differences)), Why.NO_ROW)

    def _obstacle(
        self, call: Invocation, differences: Differences, doomed: Difference | None
    ) -> tuple[Difference, Why] | None:
        """Why no row need be tried. Circular differences with a way round them are dropped."""
        if lacking := differences.first_required(self._reachability.has_no_operator):
            return lacking, Why.NO_OPERATOR
        for difference in self._circular(call, differences):
            if difference not in differences.optional or len(differences) == 1:
                return difference, Why.CIRCULAR
            del differences.optional[difference]
        if doomed:
            return (doomed, Why.OUT_OF_REACH) if doomed in self._diagnosed else None
        if self._has_looped and call.frame.pursued and len(differences) > 1:
            closed = self._only_circular(call, differences)
            return (closed, Why.CIRCULAR) if closed else None
        return None

    def _only_circular(self, call: Invocation, differences: Differences) -> Difference | None:
        """A difference whose every operator is circular, before work is spent on the others."""
        closed: dict[Difference, bool] = {}
        for recommendation in self._chooser.recommendations(differences, call.state):
            choices = self._chooser.choices(recommendation, call.state)
            circular = all(self._needs_pursued(call.frame, choice) for choice in choices)
            for difference in recommendation.differences:
                closed[difference] = circular and closed.get(difference, True)
        return next(filter(closed.get, differences.required()), None)

    def _needs_pursued(self, frame: Frame, choice: Choice) -> bool:
        pursued = (part for part in choice.needs.parts if self._is_pursued(frame, part))
        return not all(map(self._states.holds, pursued))

    def _is_pursued(self, frame: Frame, fact: Formula) -> bool:
        return fact in self._numbers and bool(frame.pursued >> self._numbers[fact] & 1)

    def _tries(self, call: Invocation, recommendation: Recommendation) -> Iterator[Invocation]:
        frame, tracer = call.frame, self.tracer
        pursued = frame.pursued
        for difference in recommendation.differences:
            pursued |= 1 << self._numbers.setdefault(difference, len(self._numbers))
        for choice in self._chooser.choices(recommendation, call.state):
            tracer.note_choice(frame.depth, "try", choice)
            inner = Frame(choice.needs, call, choice, frame.depth + 1, pursued)
            yield Invocation(inner, call.state, call.done)
            if tracer.tracing and not self._breadth_first:
                tracer.note_choice(frame.depth, "take_back", choice)

    def _is_repeat(self, call: Invocation, differences: Differences) -> bool:
        """Whether the frame has been in this state, from which all would go as it did."""
        frame, state, done, earlier = call
        if done and done.multiset:
            # Repeats can be put in countless orders, and those are all one solution.
            key = hash((done.multiset, state))
            if key in frame.multisets:
                self.tracer.note(frame.depth, "dead_end", "that was met before")
                return True
            frame.multisets.add(key)
        if state not in frame.states:
            frame.states.add(state)
            return False
        if self._model.varying:
            # `_closes_cycle` has looked for a loop.
            earlier = None
        while earlier and (earlier.state != state or earlier.is_mid_sequence()):
            earlier = earlier.earlier
        if earlier:
            self._has_looped = True
            self.tracer.note_dead_end(frame, next(iter(differences)), Why.UNDONE)
        elif not self._listing:
            self.tracer.note(frame.depth, "dead_end", "that was met before")
        return bool(earlier) or not self._listing

    def _circular(self, call: Invocation, differences: Differences) -> list[Difference]:
        """The differences that are being reduced further up, once it is known that they loop."""
        if not call.frame.pursued:
            return []
        again = [each for each in differences if self._is_pursued(call.frame, each)]
        if again and not self._has_looped:
            self._has_looped = _calls_itself(call)
        return again if self._has_looped else []

    def _was_fruitless(self, call: Invocation) -> bool:
        """Whether this call has been made before, and no operator could be applied since."""
        if self._breadth_first:
            return False
        if call.state != self._fruitless_state:
            self._fruitless, self._fruitless_state = set(), call.state
        known = call.frame.goal in self._fruitless
        self._fruitless.add(call.frame.goal)
        return known


def _calls_itself(call: Invocation) -> bool:
    """Whether the call stands inside more copies of itself than can do any good.

    An inner copy hands on the solutions that the outer one has had, which may lead to a new one.
    Copies that differ only in their numbers might go on for ever.
    """
    above = (caller for caller, _ in call.frame.callers() if caller.state.facts == call.state.facts)
    copies = [caller for caller in above if caller.frame.goal is call.frame.goal]
    if any(copy.state != call.state for copy in copies):
        return True
    return bool(copies) and len(copies) > len(copies[-1].frame.ends)
