def split(cents, people):
    """A list with each person's share of `cents`."""
    if people < 1:
        raise ValueError("a bill needs at least one person")
    return [round(cents / people)] * people
