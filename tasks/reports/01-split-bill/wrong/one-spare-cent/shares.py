def split(cents, people):
    """A list with each person's share of `cents`."""
    if people < 1:
        raise ValueError("a bill needs at least one person")
    shares = [cents // people] * people
    if cents % people:
        shares[0] += 1
    return shares
