"""Running the gate's commands: stage a tree, run them, retry flaky tests, choose a subset."""
