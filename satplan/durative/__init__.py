"""Temporal tasks restated for the classical engines, and the search that keeps time."""
