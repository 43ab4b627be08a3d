"""A planner for PDDL tasks and means-ends difference tables."""
