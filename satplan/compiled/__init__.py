"""Search for large tasks, compiled by Numba. Importing any module here costs a third of a second.

Kernels allocate nothing and keep all that they know in arrays, so a search can pause after any
number of states, and Python enlarges its arrays in between.
"""
