from dataclasses import dataclass
from datetime import date

from months import add_months


@dataclass(frozen=True)
class Subscription:
    started: date
    cents: int
    every: int = 1
    """Months from one charge to the next."""

    def charge_dates(self, until):
        """The date of each charge, up to and including `until`."""
        dates = []
        due = self.started
        while due <= until:
            dates.append(due)
            due = add_months(self.started, len(dates) * self.every)
        return dates

    def total_charged(self, until):
        return self.cents * len(self.charge_dates(until))
