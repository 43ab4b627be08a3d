"""Worker processes, their supervisor, and the limits that it enforces."""
