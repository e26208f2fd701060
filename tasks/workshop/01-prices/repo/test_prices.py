import unittest

from prices import total_with_tax


class TotalTest(unittest.TestCase):
    def test_total_with_tax(self):
        self.assertEqual(total_with_tax([10, 20], 0.2), 36.0)

    def test_empty_basket(self):
        self.assertEqual(total_with_tax([], 0.2), 0)
