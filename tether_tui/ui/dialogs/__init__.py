"""Overlays that ask one thing, and close with the answer or with Escape."""
