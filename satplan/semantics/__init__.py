"""What the lifted model means: its states, queries, and the one way to apply an action.

It shares nothing with grounding, so a grounding fault cannot vouch for itself.
"""
