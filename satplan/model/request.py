"""What is asked of the planner, and the limits that it works under."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Measure: TypeAlias = Literal["steps", "actions", "cost", "makespan"]
EngineName: TypeAlias = Literal["auto", "sat", "cpsat", "means-ends", "search"]
EncodingName: TypeAlias = Literal["sequential", "forall", "exists"]
SearchName: TypeAlias = Literal[
    "depth-first",
    "iterative-deepening",
    "breadth-first",
    "uniform-cost",
    "greedy",
    "astar",
    "backward",
    "bidirectional",
    "depth-first-tree",
    "iterative-deepening-tree",
    "breadth-first-tree",
    "uniform-cost-tree",
    "greedy-tree",
    "astar-tree",
]

MAX_HORIZON = 1_000_000


class UsageError(ValueError):
    """Options that make no sense, alone or together."""


def search_minimises(search: SearchName | None) -> tuple[Measure, ...]:
    """The optima that a search method can prove. None is the default search."""
    method = (search or "").removesuffix("-tree")
    if method in ("depth-first", "greedy"):
        return ()
    counts_only = method in ("iterative-deepening", "breadth-first")
    return ("actions",) if counts_only else ("actions", "cost")


@dataclass(frozen=True)
class Limits:
    time: float | None = None
    """In seconds."""
    memory: int | None = None
    """In bytes, for all workers together."""

    def __post_init__(self) -> None:
        for name, value in ("time", self.time), ("memory", self.memory):
            if value is not None and not value > 0:
                raise UsageError(f"the {name} limit must be above 0")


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
    search: SearchName | None = None

    def __post_init__(self) -> None:
        if self.search and self.engine == "auto":
            object.__setattr__(self, "engine", "search")
        choices = ("optimize", Measure), ("engine", EngineName), ("encoding", EncodingName)
        for name, allowed in (*choices, ("search", SearchName)):
            if getattr(self, name) not in (None, *get_args(allowed)):
                raise UsageError(f"{name} must be one of {', '.join(get_args(allowed))}")
        for name in ("jobs", "time_limit", "memory_limit"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise UsageError(f"the {name.replace('_', ' ')} must be above 0")
        if self.solutions < 1:
            raise UsageError("the number of solutions must be above 0")
        self._check_engine_options()
        self._check_search()
        if self.horizon is not None and not 0 <= self.horizon <= MAX_HORIZON:
            raise UsageError(f"the horizon must be from 0 to {MAX_HORIZON:,}")
        if self.encoding and self.engine == "cpsat":
            raise UsageError("encodings are for SAT; the cpsat engine has a model of its own")
        if self.optimize == "makespan" and (self.engine == "sat" or self.encoding):
            raise UsageError("CP-SAT minimises the makespan; leave out --engine sat and --encoding")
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
            given = {"--breadth-first": self.breadth_first, "--trace": self.trace}
            complaint = "needs --engine means-ends"
        for option, is_given in given.items():
            if is_given:
                raise UsageError(f"{option} {complaint}")

    def _check_search(self) -> None:
        if self.engine != "search":
            if self.search:
                raise UsageError("--search needs --engine search")
            return
        if self.bounds_steps or self.optimize == "makespan":
            option = "--horizon" if self.horizon is not None else f"--optimize {self.optimize}"
            raise UsageError(f"{option} does not apply to search, which takes one action at a time")
        if self.encoding:
            raise UsageError("encodings are for SAT; the search engine uses none")
        if self.optimize not in (None, *search_minimises(self.search)):
            raise UsageError(f"{self.search} search cannot minimise {self.optimize}; astar can")

    @property
    def bounds_steps(self) -> bool:
        return self.horizon is not None or self.optimize == "steps"


MAX_LANES = 2
"""Each worker holds its own copy of the task, and the portfolio has two kinds of work."""


def lane_count(request: Request) -> int:
    """Only the SAT portfolio is split. CP-SAT uses further cores through its own threads."""
    split = request.engine in ("auto", "sat") and request.optimize != "makespan"
    return min(request.jobs, MAX_LANES) if split and request.solutions == 1 else 1
