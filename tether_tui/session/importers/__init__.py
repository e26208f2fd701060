"""Other agents' traces as events: what a trace holds is shown, and what it lacks is left empty."""
