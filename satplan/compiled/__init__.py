"""What the searches and heuristics that Numba compiles are built on: flat tasks, states, heaps.

Kernels allocate nothing and keep all that they know in arrays, so a search can pause after any
number of states, and Python enlarges its arrays in between. An import costs a third of a second.
"""
