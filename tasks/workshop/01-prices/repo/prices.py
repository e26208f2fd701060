def total_with_tax(prices, rate):
    """Return the sum of the prices with tax added. A rate of 0.2 means 20% tax."""
    return sum(prices) * rate
