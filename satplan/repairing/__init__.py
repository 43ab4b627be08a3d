"""Execution monitoring, and plan repair with the least change."""
