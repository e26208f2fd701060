from datetime import date, timedelta


def add_months(day, count):
    """The date `count` calendar months after `day`."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, 1) + timedelta(days=day.day - 1)
