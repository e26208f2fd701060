"""Widgets take state in and post intent out."""
