"""PDDL: brackets, then sections, declarations, actions, axioms and the problem."""
