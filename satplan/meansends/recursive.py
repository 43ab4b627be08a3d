"""Recursive means-ends analysis: reach an operator's preconditions, apply it, and do the rest.

The double recursion is kept as linked frames, so it has no depth limit, and one loop can take the
open choices depth-first or breadth-first.

Only work that must fail is skipped, so the plans are those of the textbook's Prolog program, in
its order, until a call comes round to itself. That program never returns from there. From then on
this one also refuses to need a fact in order to get that same fact, which ends most wandering.
"""

from collections import deque
from collections.abc import Iterator
from typing import TypeAlias

from satplan.meansends.choices import Advice, Choice, Chooser
from satplan.meansends.goals import Goals
from satplan.meansends.journal import (
    CIRCULAR,
    NO_OPERATOR,
    NO_ROW,
    UNDONE,
    Done,
    Frame,
    Journal,
    Solution,
    Visit,
)
from satplan.meansends.patterns import Difference
from satplan.meansends.reasoning import DeadEnd
from satplan.meansends.situation import INITIAL, Situation
from satplan.model.lifted import Model
from satplan.plans.blame import blame

CHOICES_BETWEEN_PAUSES = 4096

_Branches: TypeAlias = Iterator[Visit | Solution]


class RecursiveSolver:
    def __init__(
        self, model: Model, breadth_first: bool = False, listing: bool = False, trace: bool = False
    ) -> None:
        """Unless it is `listing` solutions, two ways to one state count as one."""
        self.journal = Journal(model, trace)
        self.choices = 0
        self.dead_ends = 0
        self._model, self._breadth_first, self._listing = model, breadth_first, listing
        self._situation = Situation(model)
        self._goals = Goals(self._situation)
        self._chooser = Chooser(self._situation, self._goals)
        self._goal = self._goals.goal(model.goal, {})
        self._numbers: dict[Difference, int] = {}
        self._has_looped = False
        self._fruitless: set[int] = set()
        """The goals tried in `_fruitless_state` since an operator was last applied."""
        self._fruitless_state = INITIAL

    def solutions(self) -> Iterator[Solution | None]:
        """None is a pause, in which the caller can report."""
        if self._goal is None:
            return
        frontier = deque([self._branches(Visit(Frame(self._goal), INITIAL))])
        end, drop = (0, frontier.popleft) if self._breadth_first else (-1, frontier.pop)
        while frontier:
            branch = next(frontier[end], None)
            if branch is None:
                drop()
            elif isinstance(branch, Solution):
                yield branch
            else:
                frontier.append(self._branches(branch))
                self.choices += 1
                if self.choices % CHOICES_BETWEEN_PAUSES == 0:
                    yield None

    def dead_end(self) -> DeadEnd | None:
        if self._goal is not None:
            return self.journal.dead_end()
        model, situation = self._model, self._situation
        return DeadEnd(blame(model, situation.queries, model.goal, situation.world, {}), NO_OPERATOR)

    def _branches(self, visit: Visit) -> _Branches:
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
                yield from self._tries(visit, Advice(frame.choice.differences, frame.choice.later))
                return

    def _applied(self, caller: Visit, choice: Choice, done: Done | None) -> Visit:
        frame = caller.frame
        if self.journal.tracing:
            self.journal.note_choice(frame.depth, "apply", choice)
        self._fruitless.clear()
        state = self._situation.perform(choice.step)
        return Visit(frame, state, Done(choice, frame.depth, done), caller)

    def _reductions(self, visit: Visit, differences: dict[Difference, bool]) -> _Branches:
        frame = visit.frame
        for difference, required in differences.items():
            if required and self._goals.is_hopeless(difference):
                return self._give_up(frame, difference, NO_OPERATOR)
        if circular := self._circular(visit, differences):
            for difference in circular:
                if differences.pop(difference) or not differences:
                    return self._give_up(frame, difference, CIRCULAR)
        if self._was_fruitless(visit):
            return self.journal.note(frame.depth, "dead_end", "that was met before")
        offered = False
        for advice in self._chooser.advice(differences):
            for branch in self._tries(visit, advice):
                offered = True
                yield branch
        if not offered:
            self._give_up(frame, next(iter(differences)), NO_ROW)
        return None

    def _tries(self, visit: Visit, advice: Advice) -> Iterator[Visit]:
        frame, journal = visit.frame, self.journal
        pursued = frame.pursued
        for difference in advice.differences:
            pursued |= 1 << self._numbers.setdefault(difference, len(self._numbers))
        for choice in self._chooser.choices(advice, visit.state):
            if journal.tracing:
                journal.note_choice(frame.depth, "try", choice)
            inner = Frame(choice.needs, visit, choice, frame.depth + 1, pursued)
            yield Visit(inner, visit.state, visit.done)
            if journal.tracing and not self._breadth_first:
                journal.note_choice(frame.depth, "take_back", choice)

    def _give_up(self, frame: Frame, difference: Difference, why: str) -> None:
        self.dead_ends += 1
        self.journal.note_dead_end(frame, difference, why)

    def _is_repeat(self, visit: Visit, differences: dict[Difference, bool]) -> bool:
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

    def _circular(self, visit: Visit, differences: dict[Difference, bool]) -> list[Difference]:
        """The differences that are being reduced further up, once it is known that they loop."""
        pursued, numbers = visit.frame.pursued, self._numbers
        if not pursued:
            return []
        again = [each for each in differences if each in numbers and pursued >> numbers[each] & 1]
        if again and not self._has_looped:
            self._has_looped = _calls_itself(visit)
        return again if self._has_looped else []

    def _was_fruitless(self, visit: Visit) -> bool:
        """Whether this call has been made before, and no operator could be applied since."""
        if self._breadth_first:
            return False
        if visit.state != self._fruitless_state:
            self._fruitless, self._fruitless_state = set(), visit.state
        goal = visit.frame.goal.number
        known = goal in self._fruitless
        self._fruitless.add(goal)
        return known


def _is_mid_sequence(visit: Visit) -> bool:
    done = visit.done
    return bool(done and visit.earlier and done.choice.later)


def _calls_itself(visit: Visit) -> bool:
    """Whether the call stands inside more copies of itself than can do any good.

    An inner copy hands on the solutions that the outer one has had, which may lead to a new one.
    """
    copies = [
        caller.frame
        for caller, _ in visit.frame.callers()
        if caller.frame.goal.number == visit.frame.goal.number and caller.state == visit.state
    ]
    return bool(copies) and len(copies) > len(copies[-1].ends)
