from billing.money import percent_of

# The smallest quantity that earns each percentage.
VOLUME_TIERS = [(10, 5), (50, 10), (200, 15)]


def volume_percent(quantity):
    """The discount of the highest tier that `quantity` reaches."""
    for minimum, percent in reversed(VOLUME_TIERS):
        if quantity >= minimum:
            return percent
    return 0


def discounted(unit_cents, quantity):
    gross = unit_cents * quantity
    return gross - percent_of(gross, volume_percent(quantity))
