"""Deterministic rules: the operators of a task, specialised so that acting needs no search."""
