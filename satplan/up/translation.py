"""A unified-planning problem as satplan's model, with no PDDL in between."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from unified_planning.model import AbstractProblem, ContingentProblem, PlanQualityMetric, Problem
from unified_planning.model.htn import HierarchicalProblem
from unified_planning.plans import ActionInstance

from satplan.model.formulas import Atom, all_of
from satplan.model.lifted import Action, Step, TimedLiteral
from satplan.model.numeric import Expression, bound
from satplan.model.request import Measure
from satplan.readers import collector_paused
from satplan.readers.pddl.metrics import with_metric
from satplan.up.actions import COST, Schemas
from satplan.up.conditions import Conditions
from satplan.up.durations import Durations
from satplan.up.symbols import SymbolTable, unsupported
from satplan.up.values import Lookups, Values, is_numeric, subexpressions, within

_OTHER_CLASSES = (ContingentProblem, HierarchicalProblem)


def measure_of(metric: PlanQualityMetric) -> Measure:
    if metric.is_minimize_action_costs() or _is_on_final_state(metric):
        return "cost"
    if metric.is_minimize_sequential_plan_length():
        return "actions"
    if metric.is_minimize_makespan():
        return "makespan"
    raise unsupported(f"the metric `{metric}`")


def _is_on_final_state(metric: PlanQualityMetric) -> bool:
    least = metric.is_minimize_expression_on_final_state()
    return bool(least or metric.is_maximize_expression_on_final_state())


def _final_value(metric: PlanQualityMetric, conditions: Conditions) -> Expression:
    lookups: Lookups = {}
    node, values = metric.expression, conditions.values
    value = conditions.expression(node, {}, lookups)
    arguments = (arg for part in subexpressions(node) if part.is_fluent_exp() for arg in part.args)
    if any(map(values.varies, arguments)):
        raise unsupported(f"a metric with a changing fluent as an argument: `{node}`")
    for binding in values.bindings([], lookups, node):
        return bound(value, binding)
    raise unsupported(f"the metric `{node}`: an argument has no value")


class Translation:
    """A problem and its model. Raises `InputError` for what the model cannot state."""

    @collector_paused()
    def __init__(self, problem: AbstractProblem) -> None:
        if not isinstance(problem, Problem) or isinstance(problem, _OTHER_CLASSES):
            raise unsupported(f"a {type(problem).__name__}")
        if problem.processes or problem.events:
            raise unsupported("processes and events")
        if problem.timed_goals:
            raise unsupported("timed goals")
        self.problem = problem
        self.metrics = {measure_of(metric): metric for metric in problem.quality_metrics}
        self._symbols = SymbolTable(problem)
        values = Values(self._symbols)
        conditions = Conditions(values)
        constraints = list(conditions.constraints(problem.trajectory_constraints, {}))
        metric = self.metrics.get("cost")
        costs = metric if metric and metric.is_minimize_action_costs() else None
        schemas = Schemas(conditions, costs)
        constraints += schemas.updates.invariants.values()
        goal = all_of([conditions.test(goal, {}) for goal in problem.goals])
        literals = tuple(self._timed_literals(values, schemas.actions))
        value = None if metric is None else COST if costs else _final_value(metric, conditions)
        values.functions[COST] = Fraction(0)
        model = replace(values.model(schemas.actions, goal), timed_literals=literals)
        maximizes = bool(metric and metric.is_maximize_expression_on_final_state())
        model = with_metric(model, value, maximizes)
        for fluent in schemas.updates.invariants if model.temporal else ():
            raise unsupported(
                f"in a temporal problem, so many increases of the bounded `{fluent.name}`"
            )
        if model.temporal and (problem.trajectory_constraints or problem.discrete_time):
            raise unsupported("temporal problems with invariants, constraints or discrete time")
        self.model = replace(model, constraints=tuple(constraints))
        """`durations` has the bounds that it lacks."""
        self.valueless = values.valueless
        self.durations = Durations(self.model, schemas.bounds, problem)
        self._indices = {action.name: index for index, action in enumerate(problem.actions)}
        self._by_name = {self._symbols.fluents[each.name]: each for each in problem.fluents}
        self._members = {name: frozenset(words) for name, words in self.model.types.items()}

    def step(self, instance: ActionInstance) -> Step | None:
        """The step by its names, so an earlier problem's plan serves. None if one is gone."""
        index = self._indices.get(instance.action.name)
        arguments = instance.actual_parameters
        if index is None or len(arguments) != len(self.model.actions[index].parameters):
            return None
        words = [self._symbols.known_word(argument) for argument in arguments]
        for word, parameter in zip(words, self.model.actions[index].parameters, strict=True):
            if word not in self._members[parameter.type]:
                return None
        return Step(index, tuple(filter(None, words)))

    def instance(self, step: Step) -> ActionInstance:
        arguments = [self._symbols.constants[word] for word in step.objects]
        return ActionInstance(self.problem.actions[step.action], arguments)

    def is_within_type(self, term: Atom, value: Fraction) -> bool:
        fluent = self._by_name.get(term.name)
        return fluent is None or within(fluent, value)

    def _timed_literals(self, values: Values, actions: Sequence[Action]) -> Iterator[TimedLiteral]:
        word = self._symbols.word
        updated = {update.term.name for action in actions for update in action.all_updates}
        latest: dict[Atom, Fraction] = {}
        for timing, effects in sorted(
            self.problem.timed_effects.items(), key=lambda at: at[0].delay
        ):
            time = Fraction(timing.delay)
            for effect in (each for e in effects for each in e.expand_effect(self.problem)):
                term, value = effect.fluent, effect.value
                if effect.is_conditional() or not value.is_constant():
                    raise unsupported(f"timed effects that are no plain literal: `{effect}`")
                name, args = self._symbols.fluents[term.fluent().name], map(word, term.args)
                fact = Atom(name, tuple(args))
                if is_numeric(term):
                    values.function(term.fluent())
                    number = Fraction(value.constant_value())
                    if not effect.is_assignment():
                        old = latest.get(fact, values.functions.get(fact))
                        if old is None or name in updated:
                            raise unsupported(
                                f"a timed increase of a value not known beforehand: `{effect}`"
                            )
                        number = old + number if effect.is_increase() else old - number
                    if not within(term.fluent(), number):
                        raise unsupported(f"a timed effect that leaves `{term.type}`: `{effect}`")
                    latest[fact] = number
                    yield TimedLiteral(time, fact, True, number)
                    continue
                if value.is_bool_constant():
                    yield TimedLiteral(time, fact, value.is_true())
                    continue
                for (other,) in self._symbols.rows([self._symbols.type_name(term.type)], term):
                    yield TimedLiteral(time, Atom(name, (*fact.args, other)), other == word(value))
