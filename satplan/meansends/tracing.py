"""The recursive solver's frames and calls, and the trace that explains its work."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from satplan.meansends.choices import Choice
from satplan.meansends.goals import Goal
from satplan.meansends.patterns import Difference
from satplan.meansends.reasoning import MAX_TRACE_LINES, DeadEnd, Move, TraceLine
from satplan.meansends.states import LiftedStates, State
from satplan.model.formulas import signed
from satplan.model.lifted import Step
from satplan.model.numeric import show_number
from satplan.plans.plan import Chunk


class Why(Enum):
    NO_OPERATOR = "no operator gives it"
    NO_ROW = "no row offers an operator for it"
    OUT_OF_REACH = "no sequence of operators leads to it"
    CIRCULAR = "it is needed in order to get itself"
    UNDONE = "getting it undoes what came before, round and round"
    WRONG_WAY = "the operator for it does not move it the right way"
    NO_NEARER = "it is back, and no nearer than before"
    CYCLE = "the plan has been in this state before"
    NO_RESULT = "the operator for it has no result"


@dataclass(slots=True, eq=False, repr=False)
class Frame:
    """One goal being worked on: the task's, or the preconditions of `choice`."""

    goal: Goal
    caller: "Invocation | None" = None
    choice: Choice | None = None
    depth: int = 0
    pursued: int = 0
    """A bit for each difference that the frames above are reducing."""
    states: set[State] = field(default_factory=set)
    ends: set[State] = field(default_factory=set)
    """The states in which the goal was met."""
    widths: dict[tuple[int, tuple[Difference, ...]], list[Fraction | float]] = field(
        default_factory=dict
    )
    """For some facts and differences, the narrowest that the comparisons among those have been."""
    multisets: set[int] = field(default_factory=set)
    """The `Applied.multiset` of each way by which it has been reached."""

    def callers(self) -> Iterator[tuple["Invocation", Choice]]:
        frame = self
        while frame.caller and frame.choice:
            yield frame.caller, frame.choice
            frame = frame.caller.frame


class Applied(NamedTuple):
    """The operators applied so far, last first."""

    choice: Choice
    depth: int
    before: "Applied | None"
    state: State
    """The one that it led to."""
    length: int
    multiset: int = 0
    """A hash of the steps that ignores their order, if numbers change."""


class Invocation(NamedTuple):
    """One call of the textbook's `means_ends`."""

    frame: Frame
    state: State
    done: Applied | None = None
    earlier: "Invocation | None" = None
    """The call in this frame of which this one is the rest."""

    def is_mid_sequence(self) -> bool:
        return bool(self.done and self.earlier and self.done.choice.later)


class Solution(NamedTuple):
    steps: tuple[Step, ...]
    chunks: tuple[Chunk, ...]


class Tracer:
    """Keeps the lines of the trace and the deepest dead end."""

    def __init__(self, states: LiftedStates, tracing: bool) -> None:
        self._model, self._world, self.tracing = states.model, states.world, tracing
        self.dead_ends = 0
        self._lines: list[TraceLine] = []
        self._room = MAX_TRACE_LINES
        self._deepest: tuple[Frame, Difference, str] | None = None
        self._rank = (False, -1)

    def note_choice(self, depth: int, move: Move, choice: Choice) -> None:
        if self.tracing:
            aim = f" to get {', '.join(self._shown(choice))}" if move == "try" else ""
            self.note(depth, move, self._model.show_step(choice.step) + aim)

    def note_applied(self, depth: int, choice: Choice) -> None:
        """With the values that it has left in the comparisons for which it was chosen."""
        if self.tracing:
            model, numbers = self._model, self._world.numbers
            read = (
                term for each in choice.differences for term in model.numbers_read(signed(each)[0])
            )
            values = [
                f"{model.show(t)} = {show_number(numbers[t])}"
                for t in dict.fromkeys(read)
                if t in numbers
            ]
            now = f": now {', '.join(values)}" if values else ""
            self.note(depth, "apply", model.show_step(choice.step) + now)

    def note_dead_end(
        self, frame: Frame, difference: Difference, why: Why, detail: str = ""
    ) -> None:
        self.dead_ends += 1
        # A loop is usually the symptom, and a missing row or operator the cause.
        rank = why in (Why.NO_OPERATOR, Why.NO_ROW), frame.depth
        if rank > self._rank:
            self._rank, self._deepest = rank, (frame, difference, why.value + detail)
        if self.tracing:
            self.note(frame.depth, "dead_end", f"at {self._show(difference)}: {why.value}{detail}")

    def note(self, depth: int, move: Move, text: str) -> None:
        if not self.tracing:
            return
        self._room -= 1
        self.tracing = self._room > 0
        last = TraceLine(0, "cut_short", f"at {MAX_TRACE_LINES:,} lines")
        self._lines.append(TraceLine(depth, move, text) if self.tracing else last)

    def new_lines(self) -> tuple[TraceLine, ...]:
        lines, self._lines = self._lines, []
        return tuple(lines)

    def dead_end(self) -> DeadEnd | None:
        if self._deepest is None:
            return None
        frame, difference, why = self._deepest
        chain = ((self._model.show_step(c.step), self._shown(c)) for _, c in frame.callers())
        return DeadEnd(self._show(difference), why, tuple(chain))

    def solution(self, done: Applied | None) -> Solution:
        applied = []
        while done:
            applied.append(done)
            done = done.before
        chunks: list[Chunk] = []
        last_at_depth: dict[int, int] = {}
        for choice, depth, *_ in applied:
            last_at_depth[depth] = len(applied) - 1 - len(chunks)
            chunks.append(Chunk(self._shown(choice), last_at_depth.get(depth - 1)))
        return Solution(tuple(each.choice.step for each in applied[::-1]), tuple(chunks[::-1]))

    def _shown(self, choice: Choice) -> tuple[str, ...]:
        return tuple(map(self._show, choice.differences))

    def _show(self, difference: Difference) -> str:
        return self._model.show(*signed(difference))
