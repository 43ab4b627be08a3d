"""Task transformations: from one `Model` to another, each with the way back for its plans."""
