"""Search over explicit states."""
