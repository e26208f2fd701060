def split(cents, people):
    """A list with each person's share of `cents`."""
    if people < 1:
        raise ValueError("a bill needs at least one person")
    share, spare = divmod(cents, people)
    return [share + 1] * spare + [share] * (people - spare)
