"""Tasks, suites, runs of models over them, and the statistics of the results."""
