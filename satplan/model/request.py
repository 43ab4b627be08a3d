"""What is asked of the planner, and the limits that it works under."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Measure: TypeAlias = Literal["steps", "actions", "cost"]
EngineName: TypeAlias = Literal["auto", "sat", "cpsat", "means-ends"]
EncodingName: TypeAlias = Literal["sequential", "forall", "exists"]

MAX_HORIZON = 1_000_000


class UsageError(ValueError):
    """Options that make no sense, alone or together."""


@dataclass(frozen=True)
class Request:
    horizon: int | None = None
    optimize: Measure | None = None
    engine: EngineName = "auto"
    encoding: EncodingName | None = None
    seed: bool = True
    jobs: int = 1
    time_limit: float | None = None
    memory_limit: int | None = None
    breadth_first: bool = False
    solutions: int = 1
    trace: bool = False

    def __post_init__(self) -> None:
        choices = ("optimize", Measure), ("engine", EngineName), ("encoding", EncodingName)
        for name, allowed in choices:
            if getattr(self, name) not in (None, *get_args(allowed)):
                raise UsageError(f"{name} must be one of {', '.join(get_args(allowed))}")
        for name in ("jobs", "time_limit", "memory_limit"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise UsageError(f"the {name.replace('_', ' ')} must be above 0")
        if self.solutions < 1:
            raise UsageError("the number of solutions must be above 0")
        self._check_engine_options()
        if self.horizon is not None and not 0 <= self.horizon <= MAX_HORIZON:
            raise UsageError(f"the horizon must be from 0 to {MAX_HORIZON:,}")
        if self.encoding and self.engine == "cpsat":
            raise UsageError("encodings are for SAT; the cpsat engine has a model of its own")
        if self.bounds_steps and self.encoding not in (None, "forall"):
            raise UsageError(
                f"the {self.encoding} encoding cannot decide a bound on parallel steps; "
                "use the forall encoding, or leave the choice to satplan"
            )

    def _check_engine_options(self) -> None:
        if self.engine == "means-ends":
            given = {
                "--horizon": self.horizon is not None,
                "--optimize": self.optimize is not None,
                "--encoding": self.encoding is not None,
                "--no-seed": not self.seed,
            }
            complaint = "does not apply to the means-ends engine, which only follows its table"
        else:
            given = {
                "--breadth-first": self.breadth_first,
                "--solutions": self.solutions > 1,
                "--trace": self.trace,
            }
            complaint = "needs --engine means-ends"
        for option, is_given in given.items():
            if is_given:
                raise UsageError(f"{option} {complaint}")

    @property
    def bounds_steps(self) -> bool:
        return self.horizon is not None or self.optimize == "steps"
