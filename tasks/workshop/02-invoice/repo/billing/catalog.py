from dataclasses import dataclass


@dataclass(frozen=True)
class Product:
    name: str
    unit_cents: int
    taxable: bool = True


PRODUCTS = {
    "PEN": Product("Ballpoint pen", 120),
    "PAD": Product("A4 pad", 350),
    "MAP": Product("School atlas", 1800, taxable=False),
}


def look_up(sku):
    try:
        return PRODUCTS[sku.upper()]
    except KeyError:
        raise ValueError(f"unknown product: {sku}") from None
