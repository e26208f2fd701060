"""Where things are kept, and the files that settings come from."""
