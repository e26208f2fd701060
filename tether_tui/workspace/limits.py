"""How large things may be. docs/sandboxes.md states these."""

MB = 1024 * 1024

MAX_PROJECT_FILES = 200_000
MAX_PROJECT_BYTES = 4096 * MB
MAX_FILE_BYTES = 32 * MB
"""A larger file is borrowed, not copied, and cannot be part of a patch."""
MAX_IGNORED_FILES = 20_000
MAX_IGNORED_BYTES = 128 * MB
"""Ignored files that lie among the source are copied, smallest first, up to these. The rest are borrowed."""
MAX_EDIT_BYTES = 4 * MB
MAX_NEW_FILES = 2_000
MAX_NEW_BYTES = 256 * MB
"""If one step makes more new files than this, they all stay out of the patch."""
