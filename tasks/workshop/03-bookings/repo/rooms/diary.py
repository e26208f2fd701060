from rooms.spans import Span

OPENING_HOURS = Span.parse("08:00-18:00")
SLOT_MINUTES = 15


class Unavailable(Exception):
    pass


class Diary:
    """One room's bookings for one day."""

    def __init__(self):
        self.bookings = {}

    def clashes(self, span):
        return [who for booked, who in sorted(self.bookings.items()) if booked.overlaps(span)]

    def book(self, when, who):
        span = Span.parse(when)
        if not OPENING_HOURS.contains(span):
            raise Unavailable(f"the building is open {OPENING_HOURS}")
        if clashes := self.clashes(span):
            raise Unavailable(f"{span} clashes with {', '.join(clashes)}")
        self.bookings[span] = who

    def next_free(self, minutes):
        """The earliest free span of that length, or None."""
        for start in range(OPENING_HOURS.start, OPENING_HOURS.end - minutes + 1, SLOT_MINUTES):
            span = Span(start, start + minutes)
            if not self.clashes(span):
                return str(span)
        return None
