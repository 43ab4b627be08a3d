"""Scripts: the old plan in its order, with recommended actions woven in between.

A repair is a subsequence of a script. The actions come from chaining back from each *flaw*: a
place where the old plan lacks something, if every earlier flaw is taken as mended.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.analysis.ordering import disabling_depths
from satplan.grounding.rows import NONE, Ints, distinct, joined
from satplan.grounding.simulator import satisfies, to_facts
from satplan.meansends.recommender import Recommender
from satplan.repairing.baseline import Baseline

MAX_FLAWS = 4
"""Each costs a relaxed exploration. The last one stands in for all that follow."""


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
        self._old = [baseline.readings[label] for label in baseline.plan]
        self._flaws = self._find_flaws()
        self._distances = [
            scope.relaxation.explore(to_facts(state, scope.task.state_size))
            if state != scope.simulator.init
            else scope.distances
            for _, state, _ in self._flaws
        ]

    def script(self, breadth: Breadth, hints: Sequence[int]) -> list[Ints]:
        """Stretches of actions. `hints` are offered wherever the recommended ones are."""
        extras = joined([*self._recommended(breadth.width), np.array(hints, np.int64)])
        extras = extras[np.sort(np.unique(extras, return_index=True)[1])]
        rounds = self._rounds(breadth, breadth.size // max(len(extras), 1))
        script = []
        for count, old in zip(rounds.tolist(), [*self._old, NONE], strict=True):
            script += [*[extras] * count, old]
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

    def _find_flaws(self) -> list[_Flaw]:
        """A broken action can be enabled or replaced, so its effects are wanted too."""
        task, simulator = self._scope.task, self._scope.simulator
        state, flaws = simulator.init, []
        for place, readings in enumerate(self._old):
            results = (simulator.apply(state, action) for action in readings.tolist())
            if (after := next((each for each in results if each is not None), None)) is None:
                action = int(readings[0])
                wanted = joined([task.preconditions[action], task.effects[action]])
                flaws.append(_Flaw(place, state, wanted))
                after = self._forced(state, action)
            state = after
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
