"""Estimates of the distance to the goal. Any compiled search takes any of them; see `interface`.

`interpreted` has those of the Python searches, and alone does not import Numba.
"""
