"""Values that the patch takes from the target tests: their inputs, their names and their answers."""
