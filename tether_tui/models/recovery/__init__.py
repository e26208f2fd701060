"""Calls that a model wrote as text."""
