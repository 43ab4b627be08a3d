"""What holds of a task for its initial state and goal: reachability, relevance, invariants."""
