def page_count(total, per_page):
    """How many pages `total` items fill. An empty list still has one page."""
    return max(1, (total + per_page - 1) // per_page)


def page(items, number, per_page=10):
    """The items on page `number`, counting from 1."""
    if not 1 <= number <= page_count(len(items), per_page):
        raise IndexError(f"there is no page {number}")
    start = (number - 1) * per_page
    return items[start : start + per_page]
