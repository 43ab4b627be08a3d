"""The engines, the problem kinds that they take, and their entry in unified-planning's factory."""

from collections.abc import Iterator
from functools import reduce
from threading import Event
from typing import IO, Any
from warnings import warn
from weakref import WeakSet

from unified_planning.engines import (
    AnytimeGuarantee,
    Engine,
    OptimalityGuarantee,
    PlanGenerationResult,
    ValidationResult,
)
from unified_planning.engines.mixins import (
    AnytimePlannerMixin,
    OneshotPlannerMixin,
    PlanRepairerMixin,
    PlanValidatorMixin,
)
from unified_planning.environment import Environment, get_environment
from unified_planning.exceptions import UPUsageError
from unified_planning.model import AbstractProblem, ProblemKind
from unified_planning.plans import Plan, PlanKind

from satplan.model.request import Request, UsageError
from satplan.up.calls import EngineCall
from satplan.up.results import validation

_VERSION = 3

_SHARED = {
    "ACTION_BASED",
    "FLAT_TYPING",
    "HIERARCHICAL_TYPING",
    "NEGATIVE_CONDITIONS",
    "DISJUNCTIVE_CONDITIONS",
    "EQUALITIES",
    "EXISTENTIAL_CONDITIONS",
    "UNIVERSAL_CONDITIONS",
    "CONDITIONAL_EFFECTS",
    "FORALL_EFFECTS",
    "OBJECT_FLUENTS",
    "STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
    "STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS",
    "FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
    "FLUENTS_IN_OBJECT_ASSIGNMENTS",
    "BOOL_FLUENT_PARAMETERS",
    "BOOL_ACTION_PARAMETERS",
    "BOUNDED_INT_FLUENT_PARAMETERS",
    "BOUNDED_INT_ACTION_PARAMETERS",
    "PLAN_LENGTH",
    "ACTIONS_COST",
    "STATIC_FLUENTS_IN_ACTIONS_COST",
    "INT_NUMBERS_IN_ACTIONS_COST",
    "REAL_NUMBERS_IN_ACTIONS_COST",
    "BOUNDED_TYPES",
    "UNDEFINED_INITIAL_NUMERIC",
    "SIMPLE_NUMERIC_PLANNING",
    "GENERAL_NUMERIC_PLANNING",
    "INT_FLUENTS",
    "REAL_FLUENTS",
    "INCREASE_EFFECTS",
    "DECREASE_EFFECTS",
    "STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS",
    "FLUENTS_IN_NUMERIC_ASSIGNMENTS",
    "FLUENTS_IN_ACTIONS_COST",
    "FINAL_VALUE",
}
_TIME = {
    "CONTINUOUS_TIME",
    "TIMED_EFFECTS",
    "DURATION_INEQUALITIES",
    "SELF_OVERLAPPING",
    "STATIC_FLUENTS_IN_DURATIONS",
    "FLUENTS_IN_DURATIONS",
    "INT_TYPE_DURATIONS",
    "REAL_TYPE_DURATIONS",
    "MAKESPAN",
}

UNTIMED = ProblemKind(_SHARED | {"STATE_INVARIANTS", "TRAJECTORY_CONSTRAINTS"}, _VERSION)
TEMPORAL = ProblemKind(_SHARED | _TIME, _VERSION)


_OPTIONS = ("optimize", "horizon", "engine", "search", "encoding", "seed", "jobs", "memory_limit")
_ORDERED = (PlanKind.SEQUENTIAL_PLAN, PlanKind.PARTIAL_ORDER_PLAN)


class _Planner(Engine, OneshotPlannerMixin):  # type: ignore[misc]
    _KINDS: tuple[ProblemKind, ...]
    """A problem must be wholly of one: invariants and constraints do not go with time."""

    def __init__(
        self,
        plan_kind: PlanKind | str | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> None:
        """`timeout` serves the calls that give none. The `options` are those of `satplan.solve`."""
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        self._kind, self._timeout, self._options = _plan_kind(plan_kind), timeout, options
        self._stops: WeakSet[Event] = WeakSet()
        if unknown := sorted(set(options) - set(_OPTIONS)):
            known = ", ".join(("plan_kind", "timeout", *_OPTIONS))
            raise UPUsageError(f"satplan has no parameter `{unknown[0]}`; it has {known}")
        try:
            Request(time_limit=timeout, **options)
        except (UsageError, TypeError) as error:
            raise UPUsageError(f"satplan cannot use these parameters: {error}") from None

    @classmethod
    def supported_kind(cls) -> ProblemKind:
        return reduce(ProblemKind.union, cls._KINDS).clone()

    @classmethod
    def supports(cls, problem_kind: ProblemKind) -> bool:
        return any(problem_kind <= kind for kind in cls._KINDS)

    def _call(
        self,
        problem: AbstractProblem,
        timeout: float | None,
        stream: IO[str] | None,
        kind: PlanKind | None = None,
    ) -> EngineCall:
        limit = self._timeout if timeout is None else timeout
        return EngineCall(self.name, problem, self._options, limit, self._kind or kind, stream)

    def _solve(
        self,
        problem: AbstractProblem,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
        **ignored: object,
    ) -> PlanGenerationResult:
        _warn_of(heuristic=heuristic, **ignored)
        improve = self.satisfies(OptimalityGuarantee.SOLVED_OPTIMALLY)
        return self._call(problem, timeout, output_stream).solved(improve)

    _solve_with_params = _solve


class SatplanEngine(_Planner, AnytimePlannerMixin, PlanValidatorMixin, PlanRepairerMixin):  # type: ignore[misc]
    """One-shot planner, anytime planner, validator and repairer."""

    name = "satplan"
    _KINDS = UNTIMED, TEMPORAL

    @staticmethod
    def supports_plan(plan_kind: PlanKind) -> bool:
        return plan_kind in (*_ORDERED, PlanKind.TIME_TRIGGERED_PLAN)

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return optimality_guarantee is OptimalityGuarantee.SATISFICING

    @staticmethod
    def ensures(anytime_guarantee: AnytimeGuarantee) -> bool:
        return anytime_guarantee is AnytimeGuarantee.INCREASING_QUALITY

    def destroy(self) -> None:
        """Ends the anytime runs that were left unfinished."""
        for stop in list(self._stops):
            stop.set()

    def _get_solutions(
        self,
        problem: AbstractProblem,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
        **ignored: object,
    ) -> Iterator[PlanGenerationResult]:
        _warn_of(**ignored)
        self._stops.add(stop := Event())
        yield from self._call(problem, timeout, output_stream).improving(stop)

    _get_solutions_with_params = _get_solutions

    def _validate(self, problem: AbstractProblem, plan: Plan) -> ValidationResult:
        return validation(self.name, problem, plan)

    def _repair(self, problem: AbstractProblem, plan: Plan) -> PlanGenerationResult:
        return self._call(problem, None, None, plan.kind).repaired(plan)


class OptimalEngine(_Planner):
    """One-shot planner that goes on until the problem's metric is proven best."""

    name = "satplan-opt"
    _KINDS = (UNTIMED,)

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return True


def register(environment: Environment | None = None) -> None:
    """Adds `satplan` and `satplan-opt` to the factory, last in its order of preference."""
    factory = get_environment(environment).factory
    for engine in (SatplanEngine, OptimalEngine):
        if engine.name not in factory.engines:
            factory.add_engine(engine.name, "satplan.up", engine.__name__)


def _plan_kind(given: PlanKind | str | None) -> PlanKind | None:
    kinds = {key: kind for kind in _ORDERED for key in (kind, kind.name)} | {None: None}
    key = given.upper() if isinstance(given, str) else given
    if key not in kinds:
        raise UPUsageError("plan_kind must be SEQUENTIAL_PLAN or PARTIAL_ORDER_PLAN")
    return kinds[key]


def _warn_of(**ignored: object) -> None:
    for name, value in ignored.items():
        if value is not None:
            warn(f"satplan ignores `{name}`", stacklevel=4)
