"""Readers for what test runners print or write. Each returns a `Report`, and none raises."""
