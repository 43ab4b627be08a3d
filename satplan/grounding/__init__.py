"""From the lifted `Model` to a `Task` of integer arrays, with the names kept aside."""
