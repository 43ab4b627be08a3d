"""A unified-planning problem as satplan's model, with no PDDL in between."""

from collections.abc import Iterator
from fractions import Fraction

from unified_planning.model import AbstractProblem, ContingentProblem, PlanQualityMetric, Problem
from unified_planning.model.htn import HierarchicalProblem
from unified_planning.plans import ActionInstance

from satplan.model.formulas import Atom, all_of
from satplan.model.lifted import Model, Step, TimedLiteral
from satplan.model.request import Measure
from satplan.readers import collector_paused
from satplan.transforms.constraints import state_invariant, with_constraints
from satplan.up.actions import Schemas
from satplan.up.conditions import Conditions
from satplan.up.durations import Durations
from satplan.up.symbols import SymbolTable, unsupported
from satplan.up.values import Values, is_numeric

_OTHER_CLASSES = (ContingentProblem, HierarchicalProblem)


def measure_of(metric: PlanQualityMetric) -> Measure:
    if metric.is_minimize_action_costs():
        return "cost"
    if metric.is_minimize_sequential_plan_length():
        return "actions"
    if metric.is_minimize_makespan():
        return "makespan"
    raise unsupported(f"the metric `{metric}`")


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
        schemas = Schemas(conditions, self.metrics.get("cost"))
        goals = [conditions.formula(goal, {}) for goal in problem.goals]
        literals = tuple(sorted(self._timed_literals(), key=lambda literal: literal.time))
        model = Model(
            str(problem.name),
            "pddl",
            self._symbols.types,
            schemas.actions,
            tuple(values.facts),
            all_of(goals),
            functions=values.functions,
            general_cost="cost" in self.metrics,
            timed_literals=literals,
        )
        if model.temporal and (problem.trajectory_constraints or problem.discrete_time):
            raise unsupported("temporal problems with invariants, constraints or discrete time")
        self.model = with_constraints(model, constraints).model
        """The task with its constraints compiled in. `durations` has the bounds that it lacks."""
        self.always = state_invariant(constraints)
        self.durations = Durations(self.model, schemas.bounds, problem)
        self._indices = {action.name: index for index, action in enumerate(problem.actions)}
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

    def _timed_literals(self) -> Iterator[TimedLiteral]:
        word = self._symbols.word
        for timing, effects in self.problem.timed_effects.items():
            time = Fraction(timing.delay)
            for effect in (each for e in effects for each in e.expand_effect(self.problem)):
                term, value = effect.fluent, effect.value
                if effect.is_conditional() or is_numeric(term) or not value.is_constant():
                    raise unsupported(f"timed effects that are no plain literal: `{effect}`")
                name, args = self._symbols.fluents[term.fluent().name], map(word, term.args)
                fact = Atom(name, tuple(args))
                if value.is_bool_constant():
                    yield TimedLiteral(time, fact, value.is_true())
                    continue
                for (other,) in self._symbols.rows([self._symbols.type_name(term.type)], term):
                    yield TimedLiteral(time, Atom(name, (*fact.args, other)), other == word(value))
