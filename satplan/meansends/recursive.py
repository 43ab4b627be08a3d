"""Recursive means-ends analysis: reach an operator's preconditions, apply it, and do the rest.

The double recursion is kept as linked frames, so it has no depth limit, and one loop can take the
open choices depth-first or breadth-first.

Only work that must fail is skipped, so the plans are those of the textbook's Prolog program, in
its order, until a call comes round to itself. That program never returns from there. This one
starts again, and now refuses to need a fact in order to get that same fact, which ends most
wandering. If that fails, it takes up the choices that it had left open.
"""

from collections import deque
from collections.abc import Iterator
from typing import TypeAlias

from satplan.meansends.choices import Choice, Chooser, Reachability, Recommendation
from satplan.meansends.goals import Differences, Goals
from satplan.meansends.patterns import Difference
from satplan.meansends.reasoning import DeadEnd
from satplan.meansends.states import INITIAL, LiftedStates
from satplan.meansends.tracing import (
    CIRCULAR,
    NO_OPERATOR,
    NO_ROW,
    OUT_OF_REACH,
    UNDONE,
    Applied,
    Call,
    Frame,
    Solution,
    Tracer,
)
from satplan.model.formulas import Formula
from satplan.model.lifted import Model
from satplan.semantics.support import blame, show_formula

FIRST_PAUSE = 64
MOST_CHOICES_BETWEEN_PAUSES = 4096

_Branches: TypeAlias = Iterator[Call | Solution]


class RecursiveSolver:
    def __init__(
        self, model: Model, breadth_first: bool = False, listing: bool = False, trace: bool = False
    ) -> None:
        """Unless it is `listing` solutions, two ways to one state count as one."""
        self.journal = Tracer(model, trace)
        self.choices = 0
        self.dead_ends = 0
        self._model, self._breadth_first, self._listing = model, breadth_first, listing
        self._situation = LiftedStates(model)
        self._goals = Goals(self._situation)
        self._chooser = Chooser(self._situation, self._goals)
        self._prospects = Reachability(model)
        self._diagnosed: set[Difference] = set()
        self._goal = self._goals.goal(model.goal, {})
        self._numbers: dict[Formula, int] = {}
        self._has_looped = False
        self._fruitless: set[int] = set()
        """The goals tried in `_fruitless_state` since an operator was last applied."""
        self._fruitless_state = INITIAL

    def solutions(self) -> Iterator[Solution | None]:
        """None is a pause, in which the caller can report."""
        if self._goal is None:
            return
        frontier = deque([self._branches(Call(Frame(self._goal), INITIAL))])
        end, drop = (0, frontier.popleft) if self._breadth_first else (-1, frontier.pop)
        may_start_again, next_pause = not self._breadth_first, FIRST_PAUSE
        while frontier:
            if may_start_again and self._has_looped:
                may_start_again = False
                self._fruitless.clear()
                self.journal.note(0, "start_again", "without circular goals")
                frontier.append(self._branches(Call(Frame(self._goal), INITIAL)))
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
            return self.journal.dead_end()
        model, situation = self._model, self._situation
        culprit = blame(situation.queries, model.goal, situation.world, {})
        return DeadEnd(show_formula(model, *culprit), NO_OPERATOR)

    def _branches(self, visit: Call) -> _Branches:
        """Applies the operators whose preconditions are met, up to the next choice."""
        while True:
            frame, state, done, _ = visit
            self._situation.enter(state)
            differences = self._goals.differences(frame.goal)
            if self._is_repeat(visit, differences):
                return
            if differences:
                yield from self._reductions(visit, differences)
                return
            if frame.caller is None or frame.choice is None:
                self.journal.note(0, "solved", "the task")
                yield self.journal.solution(done)
                return
            frame.ends.add(state)
            visit = self._applied(frame.caller, frame.choice, done)
            if frame.choice.later:
                yield from self._tries(
                    visit, Recommendation(frame.choice.differences, frame.choice.later)
                )
                return

    def _applied(self, caller: Call, choice: Choice, done: Applied | None) -> Call:
        frame = caller.frame
        if self.journal.tracing:
            self.journal.note_choice(frame.depth, "apply", choice)
        self._fruitless.clear()
        state = self._situation.perform(choice.step)
        return Call(frame, state, Applied(choice, frame.depth, done), caller)

    def _reductions(self, visit: Call, differences: Differences) -> _Branches:
        frame = visit.frame
        doomed = None
        if self._has_looped:
            doomed = differences.first_required(self._prospects.is_out_of_reach)
        if obstacle := self._obstacle(visit, differences, doomed):
            self._give_up(frame, *obstacle)
            return
        if self._was_fruitless(visit):
            self.journal.note(frame.depth, "dead_end", "that was met before")
            return
        advised = self._chooser.advice(differences)
        if doomed:
            # The frame must fail. Its cause is followed down once, to find the deepest one.
            self._diagnosed.add(doomed)
            advised = (advice for advice in advised if doomed in advice.differences)
        offered = False
        for advice in advised:
            for branch in self._tries(visit, advice):
                offered = True
                yield branch
        if not offered:
            self._give_up(frame, doomed or next(iter(differences)), NO_ROW)

    def _obstacle(
        self,
        visit: Call,
        differences: Differences,
        doomed: Difference | None,
    ) -> tuple[Difference, str] | None:
        """Why no row need be tried. Circular differences with a way round them are dropped."""
        if lacking := differences.first_required(self._prospects.has_no_operator):
            return lacking, NO_OPERATOR
        for difference in self._circular(visit, differences):
            if difference not in differences.optional or len(differences) == 1:
                return difference, CIRCULAR
            del differences.optional[difference]
        if doomed:
            return (doomed, OUT_OF_REACH) if doomed in self._diagnosed else None
        if self._has_looped and visit.frame.pursued and len(differences) > 1:
            return self._cornered(visit, differences)
        return None

    def _cornered(self, visit: Call, differences: Differences) -> tuple[Difference, str] | None:
        """A difference whose every operator is circular, before work is spent on the others."""
        closed: dict[Difference, bool] = {}
        for advice in self._chooser.advice(differences):
            choices = self._chooser.choices(advice, visit.state)
            circular = all(self._needs_pursued(visit.frame, choice) for choice in choices)
            for difference in advice.differences:
                closed[difference] = circular and closed.get(difference, True)
        return next(((each, CIRCULAR) for each in differences.required() if closed.get(each)), None)

    def _needs_pursued(self, frame: Frame, choice: Choice) -> bool:
        return any(
            self._is_pursued(frame, part) and not self._situation.holds(part)
            for part in choice.needs.parts
        )

    def _is_pursued(self, frame: Frame, fact: Formula) -> bool:
        return fact in self._numbers and bool(frame.pursued >> self._numbers[fact] & 1)

    def _tries(self, visit: Call, advice: Recommendation) -> Iterator[Call]:
        frame, journal = visit.frame, self.journal
        pursued = frame.pursued
        for difference in advice.differences:
            pursued |= 1 << self._numbers.setdefault(difference, len(self._numbers))
        for choice in self._chooser.choices(advice, visit.state):
            if journal.tracing:
                journal.note_choice(frame.depth, "try", choice)
            inner = Frame(choice.needs, visit, choice, frame.depth + 1, pursued)
            yield Call(inner, visit.state, visit.done)
            if journal.tracing and not self._breadth_first:
                journal.note_choice(frame.depth, "take_back", choice)

    def _give_up(self, frame: Frame, difference: Difference, why: str) -> None:
        self.dead_ends += 1
        self.journal.note_dead_end(frame, difference, why)

    def _is_repeat(self, visit: Call, differences: Differences) -> bool:
        """Whether the frame has been in this state, from which all would go as it did."""
        frame, state, _, earlier = visit
        if state not in frame.states:
            frame.states.add(state)
            return False
        while earlier and (earlier.state != state or _is_mid_sequence(earlier)):
            earlier = earlier.earlier
        if earlier:
            self._has_looped = True
            self._give_up(frame, next(iter(differences)), UNDONE)
        elif not self._listing:
            self.journal.note(frame.depth, "dead_end", "that was met before")
        return bool(earlier) or not self._listing

    def _circular(self, visit: Call, differences: Differences) -> list[Difference]:
        """The differences that are being reduced further up, once it is known that they loop."""
        if not visit.frame.pursued:
            return []
        again = [each for each in differences if self._is_pursued(visit.frame, each)]
        if again and not self._has_looped:
            self._has_looped = _calls_itself(visit)
        return again if self._has_looped else []

    def _was_fruitless(self, visit: Call) -> bool:
        """Whether this call has been made before, and no operator could be applied since."""
        if self._breadth_first:
            return False
        if visit.state != self._fruitless_state:
            self._fruitless, self._fruitless_state = set(), visit.state
        goal = visit.frame.goal.number
        known = goal in self._fruitless
        self._fruitless.add(goal)
        return known


def _is_mid_sequence(visit: Call) -> bool:
    done = visit.done
    return bool(done and visit.earlier and done.choice.later)


def _calls_itself(visit: Call) -> bool:
    """Whether the call stands inside more copies of itself than can do any good.

    An inner copy hands on the solutions that the outer one has had, which may lead to a new one.
    """
    copies = [
        caller.frame
        for caller, _ in visit.frame.callers()
        if caller.frame.goal.number == visit.frame.goal.number and caller.state == visit.state
    ]
    return bool(copies) and len(copies) > len(copies[-1].ends)
