"""`tether hook`: the gate as a hook of an agent that runs in its own interface."""
