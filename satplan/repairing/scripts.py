"""Scripts: the old plan in its order, with recommended actions woven in between.

A repair is a subsequence of a script. The actions come from chaining back from each *flaw*: a
place where the old plan lacks something, if every earlier flaw is taken as mended.

A number may have to be mended long before it falls short. So each gap also gets the actions that
can run there and move it the right way, or stand in for an old one that moves it the wrong way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.analysis.ordering import disabling_depths
from satplan.grounding.rows import NONE, Bools, Ints, distinct, joined, marked
from satplan.grounding.simulator import satisfies, to_facts
from satplan.meansends.recommender import Recommender
from satplan.repairing.baseline import Baseline

MAX_FLAWS = 4
"""Each costs a relaxed exploration. The last one stands in for all that follow."""
MAX_GAPS = 500


class Breadth(NamedTuple):
    width: int
    """Actions recommended for each fact."""
    rounds: int
    """How often they are offered in a row at a flaw."""
    size: int
    """They are offered in further gaps until the script is this long."""


class _Flaw(NamedTuple):
    place: int
    state: int
    wanted: Ints


class Weaver:
    """A maker of scripts for one old plan."""

    def __init__(self, baseline: Baseline) -> None:
        self._scope = scope = baseline.scope
        self._recommender = Recommender(scope)
        self._old: list[Ints] = []
        """The stretches of the old plan. With numbers, a run of one action is a single one."""
        self._states: list[int] = []
        """For each gap."""
        self._flaws = self._find_flaws(baseline)
        self._distances = [
            scope.relaxation.explore(to_facts(state, scope.task.given_size))
            if state != scope.simulator.init
            else scope.distances
            for _, state, _ in self._flaws
        ]

    def script(self, breadth: Breadth, hints: Sequence[int]) -> list[Ints]:
        """Stretches of actions. `hints` are offered wherever the recommended ones are."""
        extras = joined([*self._recommended(breadth.width), np.array(hints, np.int64)])
        extras = extras[np.sort(np.unique(extras, return_index=True)[1])]
        rounds = self._rounds(breadth, breadth.size // max(len(extras), 1))
        script, at_hand = [], self._at_hand(breadth) if self._scope.task.numbers else {}
        for gap, (count, old) in enumerate(zip(rounds.tolist(), [*self._old, NONE], strict=True)):
            script += [at_hand.get(gap, NONE), *[extras] * count, old]
        return [stretch for stretch in script if len(stretch)]

    def _rounds(self, breadth: Breadth, room: int) -> Ints:
        """For each gap. Half of the room goes next to the flaws, and half is spread evenly."""
        places = np.array([flaw.place for flaw in self._flaws] or [0])
        room = max(room - breadth.rounds * len(places), 0)
        gaps = np.arange(len(self._old) + 1)
        rounds = np.full(len(gaps), int(room >= len(gaps)))
        nearest = np.abs(gaps[:, None] - places).min(axis=1).argsort(kind="stable")
        rounds[nearest[: room // 2]] = 1
        rounds[np.linspace(0, gaps[-1], room // 2 + 2).astype(int)] = 1
        rounds[places] = breadth.rounds
        return rounds

    def _at_hand(self, breadth: Breadth) -> dict[int, Ints]:
        """For the gaps before each flaw, the nearest first, what may mend its numbers there."""
        task, relaxation = self._scope.task, self._scope.relaxation
        found: dict[int, Ints] = {}
        first, room = 0, breadth.size // 2
        for flaw in self._flaws:
            directions = self._directions(flaw.wanted, flaw.state)
            helpers = relaxation.actions_of(relaxation.achievers.gather(directions))
            harmful = marked(directions ^ 1, relaxation.literal_count)
            for gap in range(flaw.place, first - 1, -1)[: MAX_GAPS if len(directions) else 0]:
                old, others = joined(self._old[gap : gap + 1])[:1], NONE
                if harmful[relaxation.gives.gather(old)].any():
                    alike = relaxation.achievers.gather(task.effects.gather(old))
                    others = relaxation.actions_of(alike)
                facts = to_facts(self._states[gap], task.state_size)
                parts = [self._enabled(each, facts) for each in (helpers, others)]
                found[gap] = joined([part[: 2 * breadth.width] for part in parts])
                if (room := room - len(found[gap])) < 0:
                    return found
            first = flaw.place + 1
        return found

    def _directions(self, literals: Ints, state: int) -> Ints:
        """The moves of numbers, as the relaxation has them, that help those literals that fail."""
        task, relaxation = self._scope.task, self._scope.relaxation
        wanted = literals[literals < 2 * task.fact_count]
        wanted = task.close_under_rules(np.zeros(2 * task.fact_count, bool), wanted)
        failing = wanted[to_facts(state, task.fact_count)[wanted >> 1] == wanted & 1]
        needs = relaxation.needs.gather(relaxation.achievers.gather(failing))
        return distinct(needs[needs >= 2 * task.fact_count])

    def _enabled(self, actions: Ints, facts: Bools) -> Ints:
        """Those that lack none of the facts of the state."""
        needs = self._scope.task.preconditions.take(actions := distinct(actions))
        needs = needs.where(needs.values < 2 * len(facts))
        enabled: Ints = actions[needs.count(facts[needs.values >> 1] == needs.values & 1) == 0]
        return enabled

    def _recommended(self, width: int) -> list[Ints]:
        task, recommender = self._scope.task, self._recommender
        blocks = []
        for flaw, distances in zip(self._flaws, self._distances, strict=True):
            later = task.preconditions.gather(joined(self._old[flaw.place :]))
            kept = distinct(joined([later, task.goal]))
            actions = recommender.actions(
                recommender.recommend(distances, flaw.wanted, width, kept)
            )
            depths = disabling_depths(
                task, task.preconditions.take(actions), task.effects.take(actions)
            )
            blocks.append(actions[np.lexsort((depths, distances.operator_layers[actions]))])
        return blocks

    def _find_flaws(self, baseline: Baseline) -> list[_Flaw]:
        """A broken action can be enabled or replaced, so its effects are wanted too."""
        task, simulator = self._scope.task, self._scope.simulator
        state, flaws, runs, last = simulator.init, [], list[list[Ints]](), None
        for label in baseline.plan:
            readings = baseline.readings[label]
            results = (simulator.apply(state, action) for action in readings.tolist())
            after, action = next((at for at in results if at is not None), None), int(readings[0])
            if last != (last := (label, after is None)) or not task.numbers:
                if after is None:
                    gives = self._scope.relaxation.gives[action] if task.numbers else NONE
                    moves = gives[gives >= 2 * task.fact_count]
                    wanted = joined([task.preconditions[action], task.effects[action], moves])
                    flaws.append(_Flaw(len(runs), state, wanted))
                runs.append([])
                self._states.append(state)
            runs[-1].append(readings)
            state = self._forced(state, action) if after is None else after
        self._old += map(joined, runs)
        self._states.append(state)
        if not satisfies(state, simulator.goal):
            flaws.append(_Flaw(len(self._old), state, task.goal))
        if len(flaws) > MAX_FLAWS:
            wanted = distinct(joined([flaw.wanted for flaw in flaws[MAX_FLAWS - 1 :]]))
            flaws[MAX_FLAWS - 1 :] = [flaws[MAX_FLAWS - 1]._replace(wanted=wanted)]
        return flaws

    def _forced(self, state: int, action: int) -> int:
        simulator = self._scope.simulator
        needs, sets, _ = simulator.operator(action)
        state = simulator.state(state & ~needs.false | needs.true)
        after = simulator.apply(state, action)
        return simulator.state(state & ~sets.false | sets.true) if after is None else after
