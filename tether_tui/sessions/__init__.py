"""Session logs: writing, reading, following, importing and exporting them."""
