"""State-space search and problem reduction, for any problem written in Python.

What is exported here needs only the standard library. The other modules apply it to planning tasks.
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
