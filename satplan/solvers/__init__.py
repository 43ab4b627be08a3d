"""The only code that touches the solver objects of PySAT and OR-Tools."""
