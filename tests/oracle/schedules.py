"""A task with time, numbers and constraints, read from its PDDL and searched instant by instant.

Each start, end and instant of timed literals becomes an action of a `NumericTask`, which says what
it does and with what it interferes. A plan is rows of a name, a start and a duration, which is None
for a plain action. The search tries a grid of hundredths, and durations must be exact.
"""

from collections import defaultdict
from fractions import Fraction
from functools import cache, cached_property
from math import inf
from typing import NamedTuple

from oracle.numeric import COST, TIME, NumericTask, State, parsed, value, written
from oracle.trajectories import Constraint

TICK = Fraction(1, 100)
DURATION = ("the-duration",)
LONGEST, MOST_AT_ONCE, MOST_NODES, LARGEST = 8, 3, 2500, 15
"""The search's limits: ticks of an action, running actions, nodes, and the size of a number."""


class Verdict(NamedTuple):
    makespan: Fraction
    cost: Fraction
    violated: tuple


class Node(NamedTuple):
    state: State
    running: tuple
    """The name, the ticks left and the ticks in all of each."""
    memories: tuple
    """One for each constraint."""


class ScheduleTask:
    """In a task that is not temporal, the actions run in turn at times 1, 2, 3 and so on."""

    def __init__(self, domain, problem):
        self.texts = domain, problem
        parts = parsed(domain)[2:] + parsed(problem)[2:]
        sections = {part[0]: part[1:] for part in parts}
        timed = defaultdict(list)
        for _, time, change in filter(_is_timed, sections[":init"]):
            timed[Fraction(time)].append(("assign", *change[1:]) if change[0] == "=" else change)
        self._literals = {time: f"(literals-{place})" for place, time in enumerate(timed)}
        self.temporal = bool(timed) or ":durative-action" in sections
        self._tick = TICK if self.temporal else 1
        events = [event for part in parts for event in _events(part)]
        for time, changes in timed.items():
            events.append((":action", self._literals[time][1:-1], ":effect", ("and", *changes)))
        init = (":init", *(item for item in sections[":init"] if not _is_timed(item)))
        sense, self._metric = sections.get(":metric", ("minimize", TIME))
        rest = [part for part in parts if part[0] in (":constants", ":objects", ":metric")]
        self._plain = plain = NumericTask(
            written(("define", (), *events)),
            written(("define", (), *rest, init, (":goal", ("and",)))),
        )
        plain._changing.add(DURATION[0])
        self.sign = 1 if sense == "minimize" else -1
        self.actions = [
            name.replace("(start-", "(")
            for name in plain.actions
            if not name.startswith(("(end-", "(during-", "(literals-"))
            and plain._decided(plain._actions[name][0]) is not False
        ]
        self.constraints = [*self._constraints(sections[":goal"][0], ("at", "end"))]
        for part in parts:
            self.constraints += self._constraints(part[1]) if part[0] == ":constraints" else []
        self._states = {}
        self._apply, self._truths = cache(self._find_effect), cache(self._find_truths)
        self._instants, self._clash = cache(self._find_instants), cache(self._find_clash)
        self._ready, self.best = cache(self._find_ready), cache(self._find_best)
        self.complete = True
        """Whether no search so far has left out a node or a number. More may still run at once."""

    def __repr__(self):
        return "\n".join(self.texts)

    def is_durative(self, name):
        return name not in self._plain.actions

    def judge(self, rows):
        """None if the rows are no plan."""
        if (course := self.course(rows)) is None:
            return None
        makespan = max((start + (length or 0) for _, start, length in rows), default=0)
        return self._verdict(course[1][-1], self.met(rows), makespan, course[2])

    def met(self, rows):
        """Whether each goal and then each constraint is met. None if the rows cannot run."""
        if (course := self.course(rows)) is None:
            return None
        truths = zip(*map(self._truths, course[1]), strict=True)
        return [
            constraint.is_met(course[0], *zip(*own, strict=True))
            for constraint, own in zip(self.constraints, truths, strict=True)
        ]

    def course(self, rows):
        """The times and the states of the trajectory and what is spent, if the rows can run."""
        happenings = defaultdict(list, {t: [(name, None)] for t, name in self._literals.items()})
        for name, start, length in rows:
            if name not in self.actions or self.is_durative(name) == (length is None):
                return None
            happenings[start].append((_event("start", name, length), length))
            if length is not None:
                happenings[start + length].append((_event("end", name, length), length))
        times, states, spent = [0], [self._plain.init], 0
        for time in sorted(happenings):
            inside = [(name, d) for name, start, d in rows if d and start <= time < start + d]
            if not (result := self._happen(states[-1], happenings[time], inside)):
                return None
            times, states, spent = [*times, time], [*states, result[0]], spent + result[1]
        return times, states, spent if self._metric != TIME else len(rows)

    def least(self, measure):
        """The makespan, or the cost times `sign`, of the best plan found; infinite without one."""
        rows = self.best(measure)
        return inf if rows is None else self.measured(self.judge(rows), measure)

    def measured(self, verdict, measure):
        return verdict.makespan if measure == "makespan" else self.sign * verdict.cost

    def walk(self, rng, ticks):
        """Random rows that can run, if the walk does not get stuck with an action under way."""
        state, running, rows = self._plain.init, (), []
        for tick in range(not self.temporal, ticks + LONGEST):
            options = self._instants(self._literals.get(tick * self._tick), state, running)
            options = [option for option in options if tick < ticks or not option[0]]
            if not options:
                break
            size = rng.choice([0, 1, 1, 2])
            starts, state, running, _ = rng.choice(
                [o for o in options if len(o[0]) == size] or options
            )
            rows += _rows(starts, tick * self._tick)
        return rows

    def _constraints(self, node, frame=(), preference=None):
        """A goal is a constraint with `at end` as its `frame`."""
        if node[0] == "preference":
            yield from self._constraints(node[2], frame, node[1])
        elif node[0] == "and" and not preference:
            for part in node[1:]:
                yield from self._constraints(part, frame)
        elif node[0] == "forall" and not preference:
            yield from self._constraints(("and", *self._plain._instances(*node[1:])), frame)
        else:
            found = Constraint.read((*frame, node) if frame else node, preference)
            yield found._replace(formulas=tuple(map(self._plain._expanded, found.formulas)))

    def _find_truths(self, state):
        holds, values = self._plain.holds, dict(state.values)
        return [[holds(f, state.facts, values) for f in c.formulas] for c in self.constraints]

    def _verdict(self, state, met, makespan, spent):
        broken = [c.preference for c, ok in zip(self.constraints, met, strict=True) if not ok]
        if None in broken:
            return None
        if self._metric == TIME:
            return Verdict(makespan, spent, tuple(sorted(broken)))
        values = dict(state.values) | {TIME: makespan, COST: self._plain._spent + spent}
        for name in (constraint.preference for constraint in self.constraints):
            values["is-violated", name] = broken.count(name)
        cost = value(self._metric, values)
        return None if cost is None else Verdict(makespan, cost, tuple(sorted(broken)))

    def _find_effect(self, state, event, length):
        told = {(DURATION, length)}
        if not (result := self._plain.apply(State(state.facts, state.values | told), event)):
            return None
        after = State(result[0].facts, result[0].values - told)
        return self._states.setdefault(after, after), result[1]

    def _find_clash(self, one, other):
        return not self._plain.may_share_step([one, other])

    def _happen(self, state, events, inside):
        """Events that do not interfere have the same result in any order as at once."""
        spent = 0
        for place, (event, length) in enumerate(events):
            if any(self._clash(event, other) for other, _ in events[:place]):
                return None
            if not (result := self._apply(state, event, length)):
                return None
            state, spent = result[0], spent + result[1]
        if all(self._apply(state, _event("during", name, d), d) for name, d in inside):
            return state, spent
        return None

    @cached_property
    def _starts(self):
        return [
            (name, ticks, (_event("start", name, ticks), ticks and ticks * TICK))
            for name in self.actions
            for ticks in (range(1, LONGEST + 1) if self.is_durative(name) else [None])
        ]

    def _find_ready(self, state):
        return [start for start in self._starts if self._apply(state, *start[2])]

    def _find_instants(self, literals, state, running):
        """Each way through an instant: its starts, the state, what runs on, and what is spent."""
        due = [(_event("end", n, d), d * TICK) for n, left, d in running if left == 1]
        due += [(literals, None)] if literals else []
        going = [(name, left - 1, ticks) for name, left, ticks in running if left > 1]
        ready, choices, found = self._ready(state), [((), 0)], []
        for starts, first in choices:
            events = due + [event for _, _, event in starts]
            if len(starts) + len(going) < (MOST_AT_ONCE if self.temporal else 1):
                choices += [
                    ((*starts, start), place)
                    for place, start in enumerate(ready[first:], first)
                    if not any(self._clash(start[2][0], other) for other, _ in events)
                ]
            after = tuple(sorted(going + [(name, d, d) for name, d, _ in starts if d]))
            inside = [(name, d * TICK) for name, _, d in after]
            if (starts or self.temporal) and (result := self._happen(state, events, inside)):
                spent = len(starts) if self._metric == TIME else result[1]
                found.append((starts, result[0], after, spent))
        return found

    def _remembered(self, memories, time, state):
        rows = zip(self.constraints, memories, self._truths(state), strict=True)
        return tuple(c.followed(memory, time, *truths) for c, memory, truths in rows)

    def _ending(self, node, time, spent):
        """The verdict on a plan that ends at this time. Timed literals may still come."""
        state, memories = node.state, node.memories
        for later in sorted(t for t in self._literals if t > time):
            state = self._apply(state, self._literals[later], None)[0]
            memories = self._remembered(memories, later, state)
        return self._verdict(state, [met for met, _ in memories], time, spent)

    def _find_best(self, measure):
        """Neither time nor spending may help the metric, so the earlier and cheaper way is kept."""
        deadlines = [constraint.deadline or 0 for constraint in self.constraints]
        last, init = int(max([0, *self._literals, *deadlines]) / self._tick), self._plain.init
        root = Node(init, (), self._remembered([None] * len(deadlines), 0, init))
        layer, seen, tick = {root: (0, ())}, {}, int(not self.temporal)
        best, least, nodes = None, inf, 0
        if verdict := self.judge([]):
            best, least = (), self.measured(verdict, measure)
        while layer and (best is None or measure == "cost"):
            time, following = tick * self._tick, {}
            literals = self._literals.get(time)
            for node, (paid, rows) in layer.items():
                ends = any(left == 1 for _, left, _ in node.running)
                for starts, state, running, price in self._instants(literals, *node[:2]):
                    memories = node.memories
                    if starts or ends or literals:
                        memories = self._remembered(memories, time, state)
                    after = Node(state, running, memories)
                    spent = paid + price if measure == "cost" else 0
                    if spent >= seen.get((after, min(tick, last)), inf):
                        continue
                    seen[after, min(tick, last)] = spent
                    plan = rows + _rows(starts, time)
                    verdict = not running and self._ending(after, time, spent)
                    if verdict and self.measured(verdict, measure) < least:
                        best, least = plan, self.measured(verdict, measure)
                    if nodes < MOST_NODES and all(abs(n) <= LARGEST for _, n in state.values):
                        following[after], nodes = (spent, plan), nodes + 1
                    else:
                        self.complete = False
            layer, tick = following, tick + 1
        return best


def in_turn(names):
    """The rows of a plan for a task that is not temporal."""
    return [(name, time, None) for time, name in enumerate(names, 1)]


def plan_text(rows):
    lines = (
        f"{float(start):.3f}: {name}" + ("" if length is None else f" [{float(length):.3f}]")
        for name, start, length in rows
    )
    return "".join(f"{line}\n" for line in lines)


def _rows(starts, time):
    return tuple((name, time, length) for name, _, (_, length) in starts)


def _event(kind, name, length):
    return name if length is None else f"({kind}-{name[1:]}"


def _is_timed(item):
    return item[0] == "at" and isinstance(item[-1], tuple)


def _events(part):
    """The plain actions that stand for a part of the domain. `during` only tests the invariant."""
    if part[0] == ":action":
        yield part
    if part[0] != ":durative-action":
        return
    part = parsed(written(part).replace("?duration", written(DURATION)))
    fields = dict(zip(part[2::2], part[3::2], strict=True))
    for kind, word in ("start", "start"), ("during", "all"), ("end", "end"):
        needs, effect = (_at(word, fields[key]) for key in (":condition", ":effect"))
        needs = ("and", fields[":duration"], needs) if kind == "start" else needs
        name, parameters = f"{kind}-{part[1]}", fields[":parameters"]
        yield ":action", name, ":parameters", parameters, ":precondition", needs, ":effect", effect


def _at(word, node):
    if node[0] == "and":
        return ("and", *(_at(word, part) for part in node[1:]))
    if node[0] == "when":
        return ("when", node[1][2], node[2][2]) if node[1][1] == word else ("and",)
    return node[2] if node[1] == word else ("and",)
