"""Plans judged against the lifted model alone, so that grounding cannot vouch for itself."""
