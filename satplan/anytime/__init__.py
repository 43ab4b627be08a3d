"""Searches for ever cheaper plans."""
