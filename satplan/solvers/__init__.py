"""The solvers of PySAT and OR-Tools: set up, fed and run for a budget."""
