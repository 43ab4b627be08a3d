"""Runs engines in worker processes, under limits, and says what they found and proved."""
