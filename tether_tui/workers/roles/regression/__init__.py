"""From a bug report to a fix: one role writes a test, it is frozen, and another repairs against it."""
