"""Plans: their replay and validation, their de-ordering, and their schedules."""
