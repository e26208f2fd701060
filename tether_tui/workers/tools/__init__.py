"""The tools that a model may call: one module each, with its schema beside its handler."""
