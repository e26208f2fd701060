"""The direct strategy: the harness picks a suspect, the model rewrites it, and the gate judges."""
