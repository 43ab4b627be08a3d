"""State-space searches over a ground task."""
