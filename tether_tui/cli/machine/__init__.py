"""Checking this machine, and getting a model ready on it."""
