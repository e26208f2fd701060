"""Tether: watch and steer a coding agent, and accept only an honest green."""

__version__ = "0.2.0"
