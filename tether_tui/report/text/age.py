"""How long ago something was."""

_UNITS = ((365 * 86_400, "y"), (86_400, "d"), (3_600, "h"), (60, "m"))


def age(seconds: float) -> str:
    """In its largest whole unit, such as `3h`."""
    for length, unit in _UNITS:
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return "now"
