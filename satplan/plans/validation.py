"""Judges a written plan: it holds if it replays, and no concurrent actions conflict."""

from fractions import Fraction
from itertools import islice

from satplan.model.lifted import Model, Step
from satplan.model.source import InputError, Source
from satplan.plans.conflicts import clashes, clusters, form_of, running_order, spans_of
from satplan.plans.findings import (
    MAX_CONFLICTS,
    Conflict,
    Failure,
    Findings,
    Mention,
    WrongDuration,
)
from satplan.plans.readings import Readings
from satplan.plans.replay import InvalidPlan, Trace, replay
from satplan.plans.sequencing import MAX_DEAD_ENDS, Outcome, Sequencer, independent_blocks
from satplan.readers.plan import PlanLine, read_plan_file
from satplan.semantics.actions import Interpreter
from satplan.semantics.expressions import durations_of, states_durations
from satplan.semantics.interference import fact_accesses

DURATION_TOLERANCE = Fraction(1, 1000)
"""Planners print three decimals."""


class WrittenPlan:
    """A plan file's actions in running order. Raises `InputError` if it cannot be read."""

    def __init__(self, model: Model, source: Source) -> None:
        self.model, self._file = model, source.name
        self._readings = Readings(model)
        lines, self._used = read_plan_file(source, model)
        only = [self._readings.only(line.call) for line in lines]
        run = Interpreter(model)
        unsure = {line.call: line for line, step in zip(lines, only, strict=True) if not step}
        guesses = {call: self._guess(line, run) for call, line in unsure.items()}
        # A duration depends on the call alone, so any reading gives it.
        steps = [step or guesses[line.call] for line, step in zip(lines, only, strict=True)]
        durations = durations_of(model, steps) if states_durations(model) else None
        self.form = form_of(lines, durations)
        if self.form == "timed" and durations is None:
            durations = [Fraction(1) if line.duration is None else line.duration for line in lines]
        spans = spans_of(lines, durations if self.form == "timed" else None)
        order = running_order(spans)
        self.lines = [lines[at] for at in order]
        self.spans = [spans[at] for at in order]
        self.durations = None if durations is None else [durations[at] for at in order]
        self._only = [only[at] for at in order]

    def judge(self) -> tuple[Findings, Trace | None]:
        """The trace is given if the plan replays in running order, conflicts or not."""
        steps = self._steps()
        trace = failure = None
        try:
            trace = replay(self.model, list(steps.values()))
        except InvalidPlan as invalid:
            failure = self._failure(invalid)
        conflicts = self._conflicts(steps)
        findings = Findings(
            self.form,
            len(self.lines),
            trace.cost if trace else None,
            failure,
            conflicts[:MAX_CONFLICTS],
            len(conflicts) > MAX_CONFLICTS,
            self._wrong_durations(),
            lines_used=self._used,
        )
        return findings, trace

    def sequenced(self) -> Outcome:
        """An order of the concurrent actions in which the plan replays."""
        blocks = clusters(self.spans)
        if self.is_unambiguous:
            accesses = fact_accesses(self.model, [step for step in self._only if step])
            blocks = independent_blocks(self.spans, accesses)
        return self._sequencer(harmonious=False).search(blocks)

    @property
    def step_count(self) -> int | None:
        """Of a parallel plan. Its net takes no more."""
        return len(set(self.spans)) if self.form == "parallel" else None

    @property
    def is_unambiguous(self) -> bool:
        return all(self._only)

    def _sequencer(self, harmonious: bool) -> Sequencer:
        return Sequencer(self.model, [line.call for line in self.lines], self.spans, harmonious)

    def _guess(self, line: PlanLine, run: Interpreter) -> Step:
        if step := self._readings.nearest(line.call, run):
            return step
        message = f"no operator of the table matches `{self.model.show(line.call)}`"
        hint = "compare its arguments with the table's entries"
        raise InputError.saying(message, hint, self._file, line.line)

    def _steps(self) -> dict[int, Step]:
        """By position. Past a failure, a line with several readings has no known one."""
        known = {at: step for at, step in enumerate(self._only) if step}
        if self.is_unambiguous:
            return known
        singly = [[at] for at in range(len(self.lines))]
        outcome = self._sequencer(harmonious=True).search(singly)
        if outcome.decided and not outcome.holds and self.form != "ordered":
            outcome = self._sequencer(harmonious=False).search(singly)
        if not outcome.decided:
            message = f"the plan's lines can be read in too many ways: over {MAX_DEAD_ENDS:,}"
            hint = "make the variables that an operator changes its arguments"
            raise InputError.saying(message, hint, self._file)
        known |= outcome.moves
        if (stuck := len(outcome.moves)) < len(self.lines):
            run = Interpreter(self.model)
            for _, step in outcome.moves:
                run.attempt(step)
            known[stuck] = self._guess(self.lines[stuck], run)
        return dict(sorted(known.items()))

    def _mention(self, position: int) -> Mention:
        line = self.lines[position]
        return Mention(position, self.model.show(line.call), line.line)

    def _failure(self, invalid: InvalidPlan) -> Failure:
        at = None if invalid.index is None else self._mention(invalid.index)
        if cause := invalid.cause:
            return Failure(at, invalid.fact, self._mention(cause.position), cause.fact)
        return Failure(at, invalid.fact, None, None)

    def _conflicts(self, steps: dict[int, Step]) -> tuple[Conflict, ...]:
        places = list(steps)
        found = clashes(self.model, list(steps.values()), [self.spans[at] for at in places])
        return tuple(
            Conflict(
                self.lines[places[max(first, second)]].start or Fraction(0),
                self._mention(places[first]),
                self._mention(places[second]),
                self.model.show(fact),
                kind,
            )
            for first, second, fact, kind in islice(found, MAX_CONFLICTS + 1)
        )

    def _wrong_durations(self) -> tuple[WrongDuration, ...]:
        return tuple(
            WrongDuration(self._mention(at), written, stated, stated)
            for at, stated in enumerate(self.durations or ())
            if (written := self.lines[at].duration) is not None
            and written != stated
            and abs(written - stated) > DURATION_TOLERANCE
        )
