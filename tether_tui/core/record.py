"""The base of every value that is stored in a log."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Frozen, and stored without its defaults. A released default therefore never changes."""
