"""State-space search and problem reduction, for any problem written in Python.

It needs only the standard library. `satplan.statespace` applies it to planning tasks.
"""

from satplan.search.methods import Search, search
from satplan.search.problem import Problem, Result, SolutionTree, Statistics
from satplan.search.reduction import Reduction, reduce

__all__ = [
    "Problem",
    "Reduction",
    "Result",
    "Search",
    "SolutionTree",
    "Statistics",
    "reduce",
    "search",
]
