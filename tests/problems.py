"""Random unified-planning problems, and that library's own judgement of plans."""

import random
from collections import deque
from fractions import Fraction

from unified_planning import shortcuts as up
from unified_planning.engines import (
    SequentialPlanValidator,
    TimeTriggeredPlanValidator,
    UPSequentialSimulator,
)
from unified_planning.model import Effect
from unified_planning.plans import PlanKind

import satplan.up

satplan.up.register()
up.get_environment().credits_stream = None


def referee(problem, plan):
    timed = plan.kind == PlanKind.TIME_TRIGGERED_PLAN
    validator = TimeTriggeredPlanValidator() if timed else SequentialPlanValidator()
    # It does not claim costs that are undefined somewhere, but it judges the others rightly.
    validator.skip_checks = problem.kind.has_undefined_initial_numeric()
    return validator.validate(problem, plan)


def switches(*names, true=()):
    problem = up.Problem("switches")
    return problem, *(problem.add_fluent(n, default_initial_value=n in true)() for n in names)


def add_action(problem, name, needs=(), sets=()):
    action = up.InstantaneousAction(name)
    for condition in needs:
        action.add_precondition(condition)
    for fluent, value in dict(sets).items():
        action.add_effect(fluent, value)
    problem.add_action(action)
    return action


def reachable(problem):
    """Every state, with a shortest plan that leads there, by the library's simulator."""
    simulator = UPSequentialSimulator(problem)
    terms = list(problem.clone().initial_values)
    queue, seen = deque([(simulator.get_initial_state(), [])]), set()
    while queue:
        state, plan = queue.popleft()
        values = tuple((term, state.get_value(term)) for term in terms)
        if values not in seen:
            seen.add(values)
            yield values, plan
            for action, arguments in simulator.get_applicable_actions(state):
                if after := simulator.apply(state, action, arguments):
                    queue.append((after, [*plan, action(*arguments)]))


class Generator:
    """Nested object fluents, Boolean and integer arguments, and names that PDDL cannot write."""

    def __init__(self, seed):
        self.random, self.problem = random.Random(seed), up.Problem(f"random {seed}")
        self.thing = up.UserType("object")
        self.special = up.UserType("a (special) thing", self.thing)
        self.level, self.truth = up.IntType(-1, 1), up.BoolType()
        add = self.problem.add_object
        self.things = [add("true", self.thing), add("?b; c", self.special), add("Trué", self.thing)]
        self.flag = self._fluent("=", self.truth)
        self.marked = self._fluent("is marked", self.truth, x=self.thing)
        self.lit = self._fluent("lit", self.truth, n=self.level)
        self.chosen = self._fluent("chosen", self.thing, side=self.truth)

    def instantaneous(self):
        for number in range(3):
            action = up.InstantaneousAction(f"do ({number})", **self._parameters())
            action.add_precondition(self.condition(action.parameters, 1))
            for effect in self._effects(action.parameters, 3):
                action.effects.append(effect)
            self.problem.add_action(action)
        return self.problem

    def durative(self):
        start, end = up.StartTiming(), up.EndTiming()
        spans = [start, end, up.OpenTimeInterval(start, end), up.ClosedTimeInterval(start, end)]
        for number in range(3):
            action = up.DurativeAction(f"do ({number})", x=self.thing)
            least = Fraction(self.random.randint(1, 6), 3)
            self.random.choice(
                [
                    action.set_closed_duration_interval,
                    action.set_open_duration_interval,
                    lambda least, _, action=action: action.set_fixed_duration(least),
                ]
            )(least, least + 1)
            action.add_condition(self.random.choice(spans), self.condition(action.parameters, 0))
            for timing in (start, end):
                fluent = self.random.choice([self.flag(), self.marked(action.x), self.lit(0)])
                action.add_effect(timing, fluent, self.random.random() < 0.6)
            action.add_effect(end, self.chosen(number == 0), action.x)
            self.problem.add_action(action)
        self.problem.add_timed_effect(up.GlobalStartTiming(Fraction(4, 3)), self.lit(1), True)
        self.problem.add_timed_effect(up.GlobalStartTiming(2), self.chosen(True), self.things[0])
        return self.problem

    def condition(self, scope, depth):
        choose = self.random.choice
        if depth and self.random.random() < 0.8:
            if self.random.random() < 0.3:
                variable = up.Variable("v", self.thing)
                scope = [each for each in scope if each.name != "v"]
                body = self.condition([*scope, variable], depth - 1)
                return choose([up.Exists, up.Forall])(body, variable)
            parts = (self.condition(scope, depth - 1) for _ in range(2))
            return choose([up.And, up.Or, up.Implies, up.Iff])(*parts)
        numbers = self._among(scope, self.level)
        atom = choose(
            [
                self.flag,
                lambda: self.marked(self._thing(scope)),
                lambda: self.lit(choose(numbers or [0, 1])),
                lambda: up.Equals(self._thing(scope), self._thing(scope)),
                *(lambda n=n: up.LT(n + 1, choose([1, 2])) for n in numbers),
                *(lambda n=n: self.lit(up.Times(n, -1)) for n in numbers),
                *(lambda b=b: b for b in self._among(scope, self.truth)),
            ]
        )()
        return up.Not(atom) if self.random.random() < 0.4 else up.And(atom)

    def _fluent(self, name, kind, **signature):
        default = self.random.choice([False, True] if kind == self.truth else self.things)
        return self.problem.add_fluent(name, kind, default_initial_value=default, **signature)

    def _parameters(self):
        kinds = [self.thing, self.special, self.level, self.truth]
        return {"p": self.random.choice(kinds)}

    def _among(self, scope, kind):
        return [each for each in scope if each.type in (kind, kind == self.thing and self.special)]

    def _thing(self, scope, nested=True):
        if nested and self.random.random() < 0.4:
            sides = [True, False, self.flag(), *self._among(scope, self.truth)]
            return self.chosen(self.random.choice(sides))
        return self.random.choice(self._among(scope, self.thing) or self.things)

    def _effects(self, scope, count):
        promote, choose = (
            self.problem.environment.expression_manager.auto_promote,
            self.random.choice,
        )
        for _ in range(count):
            bound = [up.Variable("w", self.thing)] if self.random.random() < 0.25 else []
            inner = [*scope, *bound]
            fluent = choose(
                [
                    self.flag(),
                    self.marked(self._thing(inner, nested=False)),
                    self.lit(choose(self._among(inner, self.level) or [-1])),
                    self.chosen(choose([True, *self._among(inner, self.truth)])),
                ]
            )
            truths = [True, False, self.condition(inner, 1)]
            value = choose(truths) if fluent.type == self.truth else self._thing(inner)
            plain = fluent.type == self.truth and self.random.random() < 0.5
            condition = True if plain else self.condition(inner, 0)
            yield Effect(*promote(fluent, value, condition), forall=bound)
