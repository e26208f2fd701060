"""Events, the folds over them, outcomes and settings. Nothing here does I/O."""
