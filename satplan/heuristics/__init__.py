"""Estimates of the distance to the goal. Any search can use any of them."""
