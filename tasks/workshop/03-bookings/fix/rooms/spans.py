from dataclasses import dataclass

from rooms.clock import to_minutes, to_text


@dataclass(frozen=True, order=True)
class Span:
    """From `start` up to, but not including, `end`."""

    start: int
    end: int

    @classmethod
    def parse(cls, text):
        start, end = text.split("-")
        return cls(to_minutes(start), to_minutes(end))

    def overlaps(self, other):
        return self.start < other.end and other.start < self.end

    def contains(self, other):
        return self.start <= other.start and other.end <= self.end

    def __str__(self):
        return f"{to_text(self.start)}-{to_text(self.end)}"
