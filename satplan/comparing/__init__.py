"""One task given to several engines in turn."""
