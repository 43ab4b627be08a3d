"""Means-ends analysis: differences, recommended operators, and plans built from them."""
