"""Which files, and parts of files, make up the verifier, and what happens to a change to them."""
