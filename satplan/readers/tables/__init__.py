"""Difference tables in Prolog syntax: clauses, entries, operators, and then the flat model."""
