"""Means-ends SAT."""

import os
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import numpy as np

from satplan.analysis.relaxation import UNREACHED, Distances
from satplan.analysis.trimming import trimmed
from satplan.grounding.rows import Bools, Ints, joined, marked
from satplan.grounding.simulator import masks, satisfies, to_facts
from satplan.meansends.agenda import Agenda
from satplan.meansends.passes import Passes
from satplan.meansends.recommender import Recommender


def K(name, default):
    return type(default)(os.environ.get(name, default))


V = K("V", 0)
LEVELS = [(1, 2, 100), (3, 4, 300), (10, 6, 2000), (30, 8, 10000), (10**9, 12, 50000)]


@dataclass(eq=False)
class Station:
    state: int
    parent: "Station | None"
    segment: list[int]
    done: Bools
    due: Bools
    score: int
    distance: int
    relaxed: Ints
    level: int = 0
    work: float = 0


class Segments:
    def __init__(self, recommender: Recommender) -> None:
        self.recommender = recommender
        self.scope = recommender.scope
        self.task = self.scope.task
        self.simulator = self.scope.simulator
        self.agenda = Agenda(self.scope)
        self.seen = set()
        self.work = 0.0
        self.cache = {}
        self.formulas = 0
        self.evals = 0

    def spent(self):
        w, self.work = self.work, 0.0
        return w

    def explore(self, state):
        if state not in self.cache:
            if len(self.cache) > 8:
                self.cache.pop(next(iter(self.cache)))
            goal = self.task.goal
            d = self.cache[state] = self.scope.relaxation.explore(to_facts(state, self.task.state_size), goal, None if self.recommender.row_count else len(goal))
            self.work += d.work * 0.015
            self.evals += 1
        return self.cache[state]

    def station(self, state, parent, segment):
        if state in self.seen:
            return None
        self.seen.add(state)
        goal = self.task.goal
        d = self.explore(state)
        if (d.literal_layers[goal] >= UNREACHED).any():
            return None
        holding = to_facts(state, self.task.fact_count)[goal >> 1] != (goal & 1)
        done, due = self.agenda.split(holding)
        relaxed = self.scope.relaxation.relaxed_plan(d, goal)
        self.work += len(relaxed) + 100
        return Station(state, parent, segment, done, due, int(done.sum()), len(relaxed), relaxed)

    def formula(self, station, d, targets, width, extra):
        goal = self.task.goal
        kept = goal[station.done]
        operators = self.recommender.recommend(d, targets, width, kept)
        actions = self.recommender.actions(operators)
        self.formulas += 1
        self.work += 500 + 2 * len(operators)
        return Passes(self.scope, to_facts(station.state, self.task.state_size), actions, d.operator_layers, joined([targets, kept, extra]))

    def reach_goals(self, station, level):
        """Segments that keep the goals done and add more."""
        width, most, budget = LEVELS[min(level, len(LEVELS) - 1)]
        if level >= len(LEVELS):
            most <<= level - len(LEVELS) + 1
            budget <<= level - len(LEVELS) + 1
        d = self.explore(station.state)
        goal = self.task.goal
        targets = goal[station.due]
        targets = targets[d.literal_costs[targets].argsort(kind="stable")][: max(K("NT", 256) // width**2, 3)]
        passes = self.formula(station, d, targets, width, goal[:0])
        n = len(targets)
        for number in sorted({min(K("P0", 2), most), (most + 1) // 2, most}):
            passes.extend(number)
            ends = passes.at_end
            assumptions = [*ends[n:].tolist(), passes.any_of(ends[:n])]
            outcome = passes.solve(assumptions, budget)
            self.work += passes.solver.spent()
            yield None
            if outcome:
                assumptions.pop()
                before = len(assumptions)
                passes.gather(assumptions, ends[:n], K("GB", 30), K("PAT", 20))
                self.work += passes.solver.spent()
                segment = passes.segment()
                state = self.simulator.run(station.state, segment)
                holding = to_facts(state, self.task.fact_count)[goal >> 1] != (goal & 1)
                wanted = masks(goal[holding & (station.done | station.due)])
                segment = trimmed(self.simulator, station.state, segment, wanted)
                self.work += 30 * len(segment)
                if (child := self.station(self.simulator.run(station.state, segment), station, segment)):
                    yield child
                return
            if outcome is None:
                return

    def advance(self, station):
        """Segments that do part of the relaxed plan."""
        d = self.explore(station.state)
        relaxation = self.scope.relaxation
        relaxed = station.relaxed
        relaxed = relaxed[d.operator_layers[relaxed].argsort(kind="stable")][: K("RN", 200)]
        needed = np.unique(joined([relaxation.needs.gather(relaxed), self.task.goal]))
        needed = needed[marked(relaxed, len(relaxation.needs) + 1)[d.supporters[needed]]]
        needed = needed[d.literal_costs[needed].argsort(kind="stable")]
        passes = self.formula(station, d, needed, K("AW", 1), needed[:0])
        passes.extend(K("AP", 2))
        n = len(needed)
        ends = passes.at_end
        keep = ends[n:].tolist()
        # as much as can be done
        place = {a: i for i, a in enumerate(passes.actions.tolist())}
        order = [place[a] for a in relaxation.actions[relaxed[relaxed < relaxation.first_rule]].tolist() if a in place]
        candidates = []
        for assumptions in (list(keep), []) if keep else ([],):
            passes.solve(assumptions, 30)
            passes.gather(assumptions, passes.uses(np.array(order, np.int64)), 10, 30)
            candidates.append(passes.segment())
        found = 0
        for i in range(n - 1, -1, -1):
            if passes.solve([*keep, int(ends[i])], 10) or (keep and passes.solve([int(ends[i])], 10)):
                segment = passes.segment()
                candidates.append(trimmed(self.simulator, station.state, segment, masks(needed[i : i + 1])))
                found += 1
                if found >= K("NS", 6):
                    break
        self.work += passes.solver.spent()
        for segment in candidates:
            if child := self.station(self.simulator.run(station.state, segment), station, segment):
                yield child

    def run(self) -> Generator[float, None, list[int] | None]:
        root = self.station(self.simulator.init, None, [])
        if root is None:
            return None
        if satisfies(root.state, self.simulator.goal):
            return []
        tick = count()
        wide, near = [], []
        novel = {}
        total = 0.0

        def push(s):
            old = novel.get(s.score, 0)
            novel[s.score] = old | s.state
            heappush(near, ((not s.state & ~old), -s.score, s.distance, next(tick), s))
            heappush(wide, (-s.score + K("LP", 0.0), s.distance, next(tick), s))

        current = root
        push(root)
        spent = [0.0, 0.0]
        best = (-root.score, root.distance)
        anchors = [root]
        expanded = set()
        while True:
            if near and spent[0] <= spent[1] * K("RATIO", 1.0):
                which = 0
                s = heappop(near)[-1]
                children = []
                if s.level == 0:
                    s.level = 1
                    children = [c for c in self.reach_goals(s, 0) if c]
                if not children or children[0].score <= s.score:
                    children += list(self.advance(s))
                else:
                    heappush(near, (2, -s.score, s.distance, next(tick), s))
            else:
                which = 1
                key, _, _, s = heappop(wide)
                s.level = max(s.level, 1)
                children = []
                for c in self.reach_goals(s, s.level):
                    if c:
                        children.append(c)
                s.level += 1
                heappush(wide, (-s.score + (s.level - 1) * K("LS", 0.3), s.distance, next(tick), s))
            w = self.spent()
            total += w
            spent[which] += w
            for c in children:
                if satisfies(c.state, self.simulator.goal):
                    plan = []
                    while c:
                        plan[:0] = c.segment
                        c = c.parent
                    return plan
                push(c)
                if (-c.score, c.distance) < best:
                    if -c.score < best[0]:
                        spent = [0.0, 0.0]
                    best = (-c.score, c.distance)
                    if V:
                        print(f"{total/1e6:.2f} {'wide' if which else 'near'} level {s.level} goals {c.score}/{len(c.done)} h {c.distance} seg {len(c.segment)} f {self.formulas} e {self.evals}")
            yield w
