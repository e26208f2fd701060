"""A patch and its hunks: applying, undoing and committing it."""
