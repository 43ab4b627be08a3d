"""From a `Task` to clauses or a CP-SAT model. `encodings/` at the top has a page on each."""
