"""Is a green patch fitted to its tests? `check.py` gathers the evidence from the other modules."""
