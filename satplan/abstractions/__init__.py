"""Abstractions of a task, and the sharing of its costs among them, for `heuristics/scp.py`.

A plan of the task is a plan of each abstraction, so the distances there are lower bounds.
"""
