"""One module for each check in the gate panel."""
