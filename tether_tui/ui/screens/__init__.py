"""Screens: thin wiring between a session and the widgets that show it."""
