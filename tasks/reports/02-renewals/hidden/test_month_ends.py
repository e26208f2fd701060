import unittest
from datetime import date

from subscription import Subscription


def days_charged(started, until, every=1):
    return [due.isoformat() for due in Subscription(started, 900, every).charge_dates(until)]


class MonthEndTest(unittest.TestCase):
    def test_a_short_month_is_charged_on_its_last_day(self):
        self.assertEqual(days_charged(date(2023, 1, 31), date(2023, 3, 1)), ["2023-01-31", "2023-02-28"])

    def test_the_day_comes_back_after_a_short_month(self):
        days = days_charged(date(2023, 1, 31), date(2023, 5, 31))
        self.assertEqual(days[2:], ["2023-03-31", "2023-04-30", "2023-05-31"])

    def test_the_thirtieth_does_not_become_the_end_of_the_month(self):
        days = days_charged(date(2024, 1, 30), date(2024, 3, 31))
        self.assertEqual(days, ["2024-01-30", "2024-02-29", "2024-03-30"])

    def test_a_yearly_plan_returns_to_the_leap_day(self):
        days = days_charged(date(2020, 2, 29), date(2024, 3, 1), every=12)
        self.assertEqual(days[-2:], ["2023-02-28", "2024-02-29"])
