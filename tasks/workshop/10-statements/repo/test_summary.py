import unittest

from ledger.summary import monthly_summary


def summary_of(*rows):
    return monthly_summary("\n".join(["Date,Payee,Amount", *rows]))


class SummaryTest(unittest.TestCase):
    def test_the_balance_carries_over(self):
        lines = summary_of("2023-02-01,Rent,-700.00", '2023-01-25,Salary,"$2,100.00"')
        self.assertEqual(lines, ["2023-01 +2100.00 2100.00", "2023-02 -700.00 1400.00"])

    def test_brackets_mean_money_out(self):
        lines = summary_of("2023-03-02,Refund,40.00", "2023-03-09,Grocer,(12.50)")
        self.assertEqual(lines, ["2023-03 +27.50 27.50"])

    def test_each_year_has_its_own_january(self):
        lines = summary_of("2023-01-31,Interest,1.10", "2024-01-31,Interest,1.25")
        self.assertEqual(lines, ["2023-01 +1.10 1.10", "2024-01 +1.25 2.35"])

    def test_a_whole_statement(self):
        lines = summary_of("2022-06-01,Deposit,5000", '2023-06-14,Roofer,"($1,250.00)"', "2023-07-01,Fee,-5")
        self.assertEqual(
            lines, ["2022-06 +5000.00 5000.00", "2023-06 -1250.00 3750.00", "2023-07 -5.00 3745.00"]
        )

    def test_an_empty_statement_has_no_months(self):
        self.assertEqual(summary_of(), [])
