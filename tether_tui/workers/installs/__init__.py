"""Installing the libraries that a patch declares, for its session alone."""
