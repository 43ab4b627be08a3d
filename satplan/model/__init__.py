"""The lifted task as its author wrote it, and the places and faults of its source text."""
