import unittest
from datetime import date

from subscription import Subscription


class SubscriptionTest(unittest.TestCase):
    def test_a_monthly_plan_renews_across_the_new_year(self):
        dates = Subscription(date(2022, 11, 15), 900).charge_dates(date(2023, 1, 15))
        self.assertEqual(dates, [date(2022, 11, 15), date(2022, 12, 15), date(2023, 1, 15)])

    def test_a_quarterly_plan_is_charged_four_times_a_year(self):
        plan = Subscription(date(2023, 1, 1), 2500, every=3)
        self.assertEqual(plan.total_charged(date(2023, 12, 31)), 10000)

    def test_nothing_is_charged_before_the_start(self):
        self.assertEqual(Subscription(date(2023, 5, 2), 900).charge_dates(date(2023, 5, 1)), [])
