"""Amounts are whole cents, so that sums are exact."""


def percent_of(cents, percent):
    """`percent` of `cents`, with half a cent rounded up."""
    return (cents * percent + 50) // 100


def format_cents(cents):
    return f"${cents // 100:,}.{cents % 100:02}"
