def add_months(day, count):
    """The date `count` calendar months after `day`."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return day.replace(year=year, month=month + 1, day=min(day.day, 28))
