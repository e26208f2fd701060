"""Notice a patch that answers the tests' own inputs and fixes nothing else."""
