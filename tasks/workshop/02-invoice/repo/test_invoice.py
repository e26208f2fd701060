import unittest

from billing.invoice import Invoice


def invoice_for(**quantities):
    invoice = Invoice()
    for sku, quantity in quantities.items():
        invoice.add(sku, quantity)
    return invoice


class InvoiceTest(unittest.TestCase):
    def test_a_small_order_pays_the_list_price(self):
        self.assertEqual(invoice_for(pen=9).subtotal(), 1080)

    def test_orders_of_one_product_earn_a_discount_together(self):
        invoice = invoice_for(pen=6)
        invoice.add("PEN", 4)
        self.assertEqual(invoice.subtotal(), 1140)

    def test_a_large_order_gets_the_best_discount(self):
        self.assertEqual(invoice_for(pen=200).subtotal(), 20400)

    def test_books_are_not_taxed(self):
        self.assertEqual(invoice_for(map=2).tax(), 0)

    def test_the_total_adds_tax_after_discounts(self):
        self.assertEqual(invoice_for(pad=60, map=1).total(), "$222.12")

    def test_an_unknown_product_is_refused(self):
        with self.assertRaises(ValueError):
            invoice_for(ink=1)
