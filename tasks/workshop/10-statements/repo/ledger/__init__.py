"""Monthly summaries of bank statements."""
