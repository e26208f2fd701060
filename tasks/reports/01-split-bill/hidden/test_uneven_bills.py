import unittest

from tab import Tab


def debts(cents, people):
    """What each of `people` owes for a bill that someone else paid."""
    names = [f"guest {number}" for number in range(people)]
    tab = Tab()
    tab.add_bill("host", cents, names)
    return [-tab.balances()[name] for name in names]


class UnevenBillTest(unittest.TestCase):
    def test_the_balances_add_up_to_zero(self):
        tab = Tab()
        tab.add_bill("Ada", 10000, ["Ada", "Ben", "Cy"])
        self.assertEqual(sum(tab.balances().values()), 0)

    def test_shares_are_whole_cents_and_as_even_as_they_can_be(self):
        self.assertEqual(sorted(debts(1004, 5)), [200, 201, 201, 201, 201])

    def test_a_bill_can_have_fewer_cents_than_people(self):
        self.assertEqual(sorted(debts(2, 3)), [0, 1, 1])
