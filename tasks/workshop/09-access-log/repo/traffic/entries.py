import re
from dataclasses import dataclass
from datetime import datetime

from traffic.stamps import to_utc

LINE = re.compile(r"\[(?P<stamp>[^\]]+)\] (?P<method>[A-Z]+) (?P<path>\S+) (?P<status>\d{3})")


@dataclass(frozen=True)
class Entry:
    when: datetime
    path: str
    status: int


def read_entries(lines):
    """The requests in a log. Other lines, such as start-up notices, are skipped."""
    for line in lines:
        if match := LINE.match(line):
            yield Entry(to_utc(match["stamp"]), match["path"], int(match["status"]))
