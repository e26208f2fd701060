from billing.catalog import look_up
from billing.discounts import discounted
from billing.money import format_cents, percent_of

TAX_PERCENT = 8


class Invoice:
    def __init__(self):
        self.quantities = {}

    def add(self, sku, quantity):
        """Orders of one product add up, and earn their discount together."""
        product = look_up(sku)
        self.quantities[product] = self.quantities.get(product, 0) + quantity

    def lines(self):
        return {product: discounted(product.unit_cents, count) for product, count in self.quantities.items()}

    def subtotal(self):
        return sum(self.lines().values())

    def tax(self):
        taxable = sum(cents for product, cents in self.lines().items() if product.taxable)
        return percent_of(taxable, TAX_PERCENT)

    def total(self):
        return format_cents(self.subtotal() + self.tax())
