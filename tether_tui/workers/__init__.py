"""Whoever does the work, the roles that they are given, and their tools."""
