"""The private copy: its originals, edits and snapshots, and the way a patch lands."""
