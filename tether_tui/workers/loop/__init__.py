"""The tool loop: a model that works by calling tools."""
