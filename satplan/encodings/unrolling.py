"""A bounded-horizon formula: copies of one step's template, between states."""

import numpy as np

from satplan.analysis.h2 import never_empty
from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.analysis.symmetry import Swaps
from satplan.encodings.clauses import TRUE, Clauses, signed
from satplan.encodings.derived import derive
from satplan.encodings.transition import Transition, read_literals
from satplan.grounding.rows import Bools, Ints, joined, marked, run_starts


class Unrolling:
    """The formula so far. What cannot have changed yet, or cannot apply yet, is a constant."""

    def __init__(self, scope: Scope, step: Transition, swaps: Swaps | None = None) -> None:
        self.task = task = scope.task
        self.step = step
        self.clauses = Clauses()
        self.clauses.add(np.array([TRUE]))
        self.states: list[Ints] = []
        """For each time, a literal for each fact."""
        self.actions: list[Ints] = []
        """For each step, a literal for each action."""
        if step.chained:
            written = marked(task.effects.values >> 1, task.state_size)
            self._first_change = np.where(written, 1, UNREACHED)
            self._first_use = np.zeros(task.action_count, np.int64)
        else:
            self._first_change = scope.change_layers
            self._first_use = scope.action_layers
        self._invariants = Clauses()
        self._facts = self._invariants.new(task.fact_count)
        if len(task.strata):
            derive(self._invariants, task, self._facts, read_literals(task))
        if scope.mutexes:
            cliques = scope.mutexes.cliques
            groups = cliques.holding(self._facts[cliques.values])
            self._invariants.at_most_one(groups)
            self._invariants.add_rows(rest=groups.take(never_empty(task, cliques).nonzero()[0]))
        self._leaders = LexLeader(swaps) if swaps else None
        self._add_state()

    @property
    def horizon(self) -> int:
        return len(self.actions)

    def extend(self, useful: Bools | bool = True) -> None:
        """Adds a step in which only the `useful` actions can be taken."""
        actions = self.clauses.new_where((self._first_use <= self.horizon) & useful, -TRUE)
        self.actions.append(actions)
        self._add_state()
        step, before, after = self.step, self.states[-2], self.states[-1][: self.task.state_size]
        given = [(step.before, before), (step.after, after), (step.actions, actions)]
        self.clauses.include(step.clauses, given)

    def goal(self, time: int) -> Ints:
        return signed(self.states[time], self.task.goal)

    def decode(self, model: Bools, horizon: int) -> list[Ints]:
        """The actions of each step in executable order, given each variable's value."""
        order = self.step.order
        return [order[model[np.maximum(step[order], 0)]] for step in self.actions[:horizon]]

    def _add_state(self) -> None:
        changing = self._first_change <= len(self.states)
        facts = self.clauses.new_where(changing, np.where(self.task.init, TRUE, -TRUE))
        self.states.append(joined([facts, self.clauses.new(len(self.task.strata))]))
        if self._leaders:
            self._leaders.constrain(self.clauses, self.states[-1])
        if self._invariants.parts() != ([], []):
            self.clauses.include(self._invariants, [(self._facts, self.states[-1])])


class LexLeader:
    """Lex-leader symmetry breaking (Crawford et al.): of symmetric runs, only the least is allowed.

    Runs are compared as words: the goal facts state after state, and then the other facts likewise.
    Every set of symmetric runs has a least one, which no single swap makes smaller. With goal facts
    first, objects reach their goals in a known order, which spares a pigeonhole proof.
    """

    def __init__(self, swaps: Swaps) -> None:
        self._swaps = swaps
        self._tied = np.full(len(swaps.facts), TRUE)
        """For each swap: that it has left the run so far unchanged."""

    def constrain(self, clauses: Clauses, state: Ints) -> None:
        """tied ∧ f → image(f); tied ∧ f = image(f) → tied′, along the facts of the next state."""
        open_ = np.abs(state[self._swaps.facts.values]) != TRUE
        swaps = self._swaps.facts.owners[open_]
        facts, images = (state[rows.values[open_]] for rows in self._swaps)
        first = run_starts(swaps)
        after = clauses.new(len(swaps))
        before = np.where(first, self._tied[swaps], after - 1)
        clauses.add(-before, -facts, images)
        clauses.add(-before, -facts, after)
        clauses.add(-before, images, after)
        last = np.roll(first, -1)
        self._tied[swaps[last]] = after[last]
