import unittest

from tab import Tab


class TabTest(unittest.TestCase):
    def test_the_payer_is_owed_the_other_shares(self):
        tab = Tab()
        tab.add_bill("Ada", 9000, ["Ada", "Ben", "Cy"])
        self.assertEqual(tab.balances(), {"Ada": 6000, "Ben": -3000, "Cy": -3000})

    def test_bills_offset_each_other(self):
        tab = Tab()
        tab.add_bill("Ada", 2000, ["Ada", "Ben"])
        tab.add_bill("Ben", 1000, ["Ada"])
        self.assertEqual(tab.balances(), {"Ada": 0, "Ben": 0})

    def test_a_bill_needs_someone_to_share_it(self):
        with self.assertRaises(ValueError):
            Tab().add_bill("Ada", 500, [])
