"""A session: launching and running it, its log, and steering it from outside."""
