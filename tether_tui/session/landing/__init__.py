"""Getting a session's patch onto the project."""
