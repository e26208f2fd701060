"""Deciding whether a change is good. Start at judge.py."""
