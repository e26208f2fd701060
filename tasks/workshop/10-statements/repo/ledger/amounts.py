from decimal import Decimal


def parse_amount(text):
    """An amount as banks print it: `1,200.50`, `-3.20`, or `(3.20)` for money out."""
    digits = text.strip().strip("()").replace("$", "").replace(",", "")
    return Decimal(digits)
