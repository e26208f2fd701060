from datetime import datetime, timedelta


def parse_offset(text):
    """How far a zone such as `+0200` or `-0800` is ahead of UTC."""
    size = timedelta(hours=int(text[1:3]), minutes=int(text[3:]))
    return -size if text.startswith("-") else size


def to_utc(stamp):
    """The UTC time of a stamp such as `2024-03-09 14:05:00 +0200`."""
    local, _, offset = stamp.rpartition(" ")
    return datetime.fromisoformat(local) - parse_offset(offset)
