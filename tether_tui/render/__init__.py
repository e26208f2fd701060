"""Events and diffs as lines of text. Pure: no screen and no I/O."""
