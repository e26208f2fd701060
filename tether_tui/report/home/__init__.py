"""The lines of the home screen."""
