import subprocess
import sys

import numpy as np
import pytest

from satplan.compiled.states import unpack
from satplan.heuristics.hadd import hadd
from satplan.heuristics.hff import hff
from satplan.heuristics.hmax import hmax
from satplan.heuristics.landmarks import landmark_count
from satplan.heuristics.lmcut import lmcut
from satplan.statespace.compiled_search import CompiledSearch
from tasks import whole_scope

FORK = """(define (domain d) (:predicates (key) (a) (b) (c))
  (:action fetch :effect (key))
  (:action one :precondition (key) :effect (and (a) (b)))
  (:action two :precondition (key) :effect (c)))
(define (problem p) (:domain d) (:init) (:goal (and (a) (b) (c))))"""


@pytest.mark.parametrize(
    ("factory", "value"), [(hmax, 2), (hadd, 6), (hff, 3), (lmcut, 3), (landmark_count, 4)]
)
def test_each_heuristic_has_the_value_of_its_definition(factory, value):
    scope = whole_scope(FORK)
    heuristic, search = factory(scope, np.ones(3, np.int64)), CompiledSearch(scope, 0)
    unpack(search.task, search.buffers, search.registry.packed[0])
    path = np.zeros(heuristic.path_words, np.int64)
    assert heuristic.estimate(search.task, search.buffers, path) == value


def test_the_python_searches_and_their_estimates_do_not_import_numba():
    program = "import sys, satplan.statespace.progression; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
