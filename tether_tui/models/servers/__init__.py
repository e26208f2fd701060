"""What each kind of server can tell beside its chat completions."""
