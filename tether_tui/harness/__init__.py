"""Starting, resuming and forking sessions, and landing their patches: the parts, put together."""
