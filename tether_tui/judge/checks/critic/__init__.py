"""A critic may hold up a green patch, but only with a test that the judge has seen it fail."""
