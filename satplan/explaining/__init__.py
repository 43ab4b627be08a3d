"""Why a task has no plan, what would give it one, and what a plan's actions are for."""
