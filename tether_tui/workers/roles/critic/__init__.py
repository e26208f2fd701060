"""The critic: a second worker, which tries to write a test that a green patch fails."""
