"""Gets the compiled search ready, without holding up the other engines of a first run."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import chain
from math import inf
from typing import Literal, TypeAlias

from satplan.analysis.scope import Scope
from satplan.engines.context import Engine
from satplan.model.source import Source
from satplan.readers import read_model

SearchKind: TypeAlias = Literal["greedy", "optimal", "neighbourhood", "timed"]

MICROSECONDS_TO_LOAD = 250_000
WAIT_SECONDS = 0.02
_SAMPLE = """(define (domain d) (:predicates (p) (q)) (:functions (n))
  (:action a :effect (and (p) (increase (n) 1))) (:action b :precondition (p) :effect (q)))
(define (problem p) (:domain d) (:init (= (n) 0)) (:goal (and (q) {})))"""


def compile_search(kind: SearchKind, numeric: bool) -> None:
    """Solves a tiny task, so that Numba loads each kernel, or compiles and caches it."""
    sample = _SAMPLE.format("(> (n) 1)" if numeric else "")
    scope = Scope.of(read_model([Source("sample.pddl", sample)]))
    if kind == "optimal":
        from satplan.statespace.astar import astar

        deque(astar(scope, scope.task.costs), maxlen=0)
    elif kind == "greedy":
        from satplan.statespace.bfws import bfws
        from satplan.statespace.gbfs import gbfs

        deque(chain(gbfs(scope), bfws(scope)), maxlen=0)
    elif kind == "timed":
        from satplan.analysis.timing import Timing
        from satplan.temporal.lns import TimedLns

        deque(TimedLns(Timing(scope)).first(), maxlen=0)
    elif not numeric:
        from satplan.anytime.variables import VariableLns

        lns = VariableLns(scope, scope.task.costs)
        deque(lns.varied(lns.rated([0, 1]), inf), maxlen=0)


def has_cache() -> bool:
    """Whether Numba found a folder in which to keep the kernels that are loaded."""
    from satplan.compiled.kernels import KERNELS

    return all(kernel.stats.cache_path for kernel in KERNELS)


def compiling(kind: SearchKind, numeric: bool) -> Engine:
    """Ends when the search is ready. With a warm cache it pauses once, so that runs repeat."""
    from satplan.compiled.kernels import KERNELS

    pool = ThreadPoolExecutor(1)
    ready = pool.submit(compile_search, kind, numeric)
    pool.shutdown(wait=False)
    while wait([ready], WAIT_SECONDS).not_done:
        if any(kernel.stats.cache_misses for kernel in KERNELS):
            yield 1e6 * WAIT_SECONDS
    ready.result()
    yield MICROSECONDS_TO_LOAD


def loaded(kind: SearchKind) -> bool:
    """Loads a search for tasks without numbers. False if it is still being compiled."""
    return next(compiling(kind, numeric=False)) == MICROSECONDS_TO_LOAD
