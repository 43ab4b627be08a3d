"""A task with numbers, read from its own PDDL text and searched naively.

It takes untyped tasks without recursive derived predicates. Formulas stay nested tuples of words.
"""

import operator
import re
from fractions import Fraction
from functools import cache, cached_property, reduce
from itertools import combinations, product
from math import inf
from typing import NamedTuple

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SCALINGS = {"scale-up": "*", "scale-down": "/"}
INCREASES = {"increase": 1, "decrease": -1}
CHANGES = ("assign", *INCREASES, *SCALINGS)
COST, TIME, TRUE = ("total-cost",), ("total-time",), ("and",)
MAX_STATES, MAX_BITS, MAX_COPIES = 200, 200, 4


class State(NamedTuple):
    facts: frozenset
    values: frozenset
    """Pairs of a term and its value. `total-cost` is left out unless something reads it."""


def parsed(text):
    stack = [[]]
    for word in re.findall(r"[()]|[^\s()]+", text):
        if word == "(":
            stack.append([])
        else:
            item = tuple(stack.pop()) if word == ")" else word
            stack[-1].append(item)
    return stack[0][0]


def written(node):
    return node if isinstance(node, str) else f"({' '.join(map(written, node))})"


def value(expression, values):
    """None if it has none."""
    if isinstance(expression, str):
        return _number(expression)
    if expression[0] not in OPERATORS:
        return values.get(expression)
    operands = [value(operand, values) for operand in expression[1:]]
    if None in operands or (expression[0] == "/" and not operands[1]):
        return None
    return reduce(OPERATORS[expression[0]], operands) if operands[1:] else -operands[0]


class NumericTask:
    """Where the states are too many, each optimum is that of the plans among the nearest ones."""

    def __init__(self, domain, problem):
        self.domain, self.problem = domain, problem
        parts = parsed(domain)[2:] + parsed(problem)[2:]
        sections = {part[0]: part[1:] for part in parts}
        self._objects = sections.get(":constants", ()) + sections.get(":objects", ())
        self._definitions, self._actions = {}, {}
        for kind, name, *rest in (part for part in parts if part[0] in (":derived", ":action")):
            fields = dict(zip(rest[::2], rest[1::2], strict=False))
            if kind == ":derived":
                for head, body in self._instances(name[1:], (name, rest[0])):
                    self._definitions[head] = self._expanded(body)
                continue
            variables = fields.get(":parameters", ())
            schema = (name, *variables), fields.get(":precondition", TRUE), fields[":effect"]
            for call, needs, effect in self._instances(variables, schema):
                effects = list(_effects(self._expanded(effect), TRUE))
                self._actions[written(call)] = self._expanded(needs), effects
        self.actions = tuple(self._actions)
        self._goal = self._expanded(sections[":goal"][0])
        sense, self._metric = sections.get(":metric", ("minimize", TIME))
        self.sign = 1 if sense == "minimize" else -1
        """A plan is better if its metric times this is less."""
        values = {COST: Fraction(0)}
        values |= {item[1]: Fraction(item[2]) for item in sections[":init"] if item[0] == "="}
        effects = [pair for _, own in self._actions.values() for pair in own]
        self._changing = {_target(effect)[0] for _, effect in effects}
        read = [self._goal, *self._definitions.values(), *(n for n, _ in self._actions.values())]
        read += [(condition, effect[2:]) for condition, effect in effects]
        self._counts_cost = COST[0] not in written(read)
        if self._counts_cost and COST[0] not in written(self._metric):
            # Without a metric for them, fixed costs are ignored, even those that have no value.
            for _, own in self._actions.values():
                own[:] = [
                    (condition, effect)
                    for condition, effect in own
                    if _target(effect) != COST or condition != TRUE or self._varying(effect[2])
                ]
        self._spent = values.pop(COST) if self._counts_cost else None
        facts = frozenset(item for item in sections[":init"] if item[0] != "=")
        self.init = State(facts, frozenset(values.items()))
        self.successors, self.is_goal = cache(self._successors), cache(self._is_goal)
        self._footprint, self._steps = cache(self._find_footprint), cache(self._find_steps)
        self.least = cache(self._least)

    def __repr__(self):
        return f"{self.domain}\n{self.problem}"

    def holds(self, formula, facts, values):
        kind, parts = formula[0], formula[1:]
        if kind in ("and", "or"):
            return (all if kind == "and" else any)(self.holds(p, facts, values) for p in parts)
        if kind == "not":
            return not self.holds(parts[0], facts, values)
        if kind in RELATIONS:
            sides = [value(side, values) for side in parts]
            return None not in sides and RELATIONS[kind](*sides)
        if formula in self._definitions:
            return self.holds(self._definitions[formula], facts, values)
        return formula in facts

    def apply(self, state, name):
        """The next state and what is added to `total-cost`, or None if the action cannot run."""
        (needs, effects), facts, old = self._actions[name], state.facts, dict(state.values)
        if not self.holds(needs, facts, old):
            return None
        fired = [effect for condition, effect in effects if self.holds(condition, facts, old)]
        old |= {COST: Fraction(0)} if self._counts_cost else {}
        assigned, added = {}, {}
        for kind, term, amount in (effect for effect in fired if effect[0] in CHANGES):
            number = value((SCALINGS[kind], term, amount) if kind in SCALINGS else amount, old)
            if number is None or (kind in INCREASES and term not in old):
                return None
            if kind in INCREASES:
                added[term] = added.get(term, old[term]) + INCREASES[kind] * number
            elif assigned.setdefault(term, number) != number:
                return None
        if assigned.keys() & added.keys():
            return None
        new = old | assigned | added
        price = new.pop(COST) if self._counts_cost else 0
        facts -= {effect[1] for effect in fired if effect[0] == "not"}
        facts |= {effect for effect in fired if effect[0] not in ("not", *CHANGES)}
        return State(facts, frozenset(new.items())), price

    def cost(self, names):
        """The metric after these actions, or None if they are no plan."""
        state, spent = self.init, 0
        for name in names:
            if not (result := self.successors(state).get(name)):
                return None
            state, spent = result[0], spent + result[1]
        return self._metric_at(state, spent, len(names)) if self.is_goal(state) else None

    def is_plan(self, names):
        return self.cost(names) is not None

    def may_share_step(self, names):
        """An action that only increases numbers which it does not read may be there twice."""
        for one, other in combinations(map(self._footprint, names), 2):
            for (_, adds, deletes), (reads, _, rivals) in (one, other), (other, one):
                if (adds | deletes) & reads or adds & rivals:
                    return False
        return True

    @cached_property
    def paths(self):
        """A shortest way to each of the nearest states."""
        paths, queue = {self.init: ()}, [self.init]
        for state in queue:
            for name, (after, _) in self.successors(state).items():
                if after not in paths and len(paths) < MAX_STATES and _is_modest(after):
                    paths[after] = (*paths[state], name)
                    queue.append(after)
        return paths

    @cached_property
    def complete(self):
        """Whether `paths` has every reachable state."""
        return all(a in self.paths for s in self.paths for a, _ in self.successors(s).values())

    @cached_property
    def shortest_plan(self):
        return next((path for state, path in self.paths.items() if self.is_goal(state)), None)

    @cached_property
    def improves_for_ever(self):
        """Whether some cycle makes the metric better, even one from which the goal is lost."""
        return self.least("cost", anywhere=True) == -inf

    def _least(self, measure, horizon=None, anywhere=False):
        """Infinite if no plan is known. A cost is times `sign`, and -inf if it has no floor.

        The metric must be linear in `total-cost` and `total-time`.
        """
        if not (goals := [state for state in self.paths if self.is_goal(state)]):
            return inf
        per_cost, per_action, per_step = 0, measure == "actions", measure == "steps"
        ends = dict.fromkeys(goals, 0)
        if measure == "cost":
            ends = {state: self.sign * self._metric_at(state, 0, 0) for state in goals}
            per_cost, per_action = (
                self.sign * self._metric_at(goals[0], *unit) - ends[goals[0]]
                for unit in ((1, 0), (0, 1))
            )
        ends = dict.fromkeys(self.paths, 0) if anywhere else ends
        arrivals = {state: [] for state in self.paths}
        for state in self.paths:
            for step, after, price in self._steps(state, per_step or horizon is not None):
                weight = per_step + per_action * len(step) + per_cost * price
                arrivals[after].append((state, weight))
        # Bellman and Ford, from the goals: each round allows one more step.
        changed = dict(ends)
        for _ in range(len(self.paths) + 1 if horizon is None else horizon):
            before, changed = changed, {}
            for after, rest in before.items():
                for state, weight in arrivals[after]:
                    if rest + weight < ends.get(state, inf):
                        ends[state] = changed[state] = rest + weight
        return -inf if changed and horizon is None else ends.get(self.init, inf)

    def _find_steps(self, state, parallel):
        """A step holds an action up to `MAX_COPIES` times, which is enough for an upper bound."""
        steps = [((), state, 0)]
        for name in self.successors(state):
            shorter = steps[: None if parallel else 1]
            for _ in range(MAX_COPIES if parallel else 1):
                shorter = [
                    ((*step, name), after, spent + price)
                    for step, reached, spent in shorter
                    if self.may_share_step([*step, name])
                    for after, price in [self.successors(reached)[name]]
                    if after in self.paths
                ]
                steps += shorter
        return steps[1:]

    def _successors(self, state):
        return {name: result for name in self.actions if (result := self.apply(state, name))}

    def _is_goal(self, state):
        met = self.holds(self._goal, state.facts, dict(state.values))
        return met and self._metric_at(state, 0, 1) is not None

    def _metric_at(self, state, spent, length):
        counters = {COST: self._spent + spent} if self._counts_cost else {}
        return value(self._metric, dict(state.values) | counters | {TIME: Fraction(length)})

    def _find_footprint(self, name):
        """What it reads, adds and deletes. An increase only adds; other changes do both."""
        needs, effects = self._actions[name]
        reads, adds, deletes = self._reads(needs), set(), set()
        for condition, effect in effects:
            if self._decided(condition) is not False:
                reads |= self._reads(condition)
                reads |= self._varying(effect[2]) if effect[0] in CHANGES else set()
                if effect[0] != "not":
                    adds.add(_target(effect))
                if effect[0] in ("not", "assign", *SCALINGS):
                    deletes.add(_target(effect))
        return reads, adds, deletes

    def _reads(self, formula):
        if self._decided(formula) is not None:
            return set()
        if formula[0] in ("and", "or", "not"):
            return set().union(*map(self._reads, formula[1:]))
        if formula in self._definitions:
            return self._reads(self._definitions[formula])
        return self._varying(formula)

    def _varying(self, node):
        if isinstance(node, str):
            return set()
        if node[0] in (*RELATIONS, *OPERATORS):
            return set().union(*map(self._varying, node[1:]))
        return {node} if node[0] in self._changing else set()

    def _decided(self, formula):
        """True or False if static facts and numbers decide it, and otherwise None."""
        if formula[0] in ("and", "or"):
            found, decisive = list(map(self._decided, formula[1:])), formula[0] == "or"
            return decisive if decisive in found else None if None in found else not decisive
        if formula[0] == "not":
            return {True: False, False: True}.get(self._decided(formula[1]))
        if formula in self._definitions:
            return self._decided(self._definitions[formula])
        if self._varying(formula):
            return None
        return self.holds(formula, self.init.facts, dict(self.init.values))

    def _instances(self, variables, node):
        for objects in product(self._objects, repeat=len(variables)):
            yield _bound(node, dict(zip(variables, objects, strict=True)))

    def _expanded(self, node):
        """Without quantifiers and `imply`."""
        if node[0] in ("forall", "exists"):
            cases = map(self._expanded, self._instances(node[1], node[2]))
            return ("and" if node[0] == "forall" else "or", *cases)
        if node[0] == "imply":
            return self._expanded(("or", ("not", node[1]), node[2]))
        if node[0] in ("and", "or", "not", "when"):
            return (node[0], *map(self._expanded, node[1:]))
        return node


_number = cache(Fraction)


def _bound(node, binding):
    if isinstance(node, str):
        return binding.get(node, node)
    return tuple(_bound(part, binding) for part in node)


def _effects(effect, condition):
    if effect[0] == "and":
        for part in effect[1:]:
            yield from _effects(part, condition)
    elif effect[0] == "when":
        yield from _effects(effect[2], ("and", condition, effect[1]))
    else:
        yield condition, effect


def _target(effect):
    return effect[1] if effect[0] in ("not", *CHANGES) else effect


def _is_modest(state):
    """Repeated squaring would fill the memory."""
    return all((n.numerator * n.denominator).bit_length() < MAX_BITS for _, n in state.values)
