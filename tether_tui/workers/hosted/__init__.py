"""Hosting another coding agent as the worker."""
