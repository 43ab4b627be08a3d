"""Follows a plan as it is carried out, and mends it with the least change when it breaks."""
