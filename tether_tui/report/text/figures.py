"""Numbers, as short as a header needs them."""

from tether_tui.report.text.lines import Line


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def duration(seconds: float) -> str:
    if seconds >= 60:
        return clock(seconds)
    if seconds < 0.095:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def thousands(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count / 1000:.1f}k" if count < 10_000 else f"{count // 1000}k"


def gauge(share: float, width: int, role: str = "accent") -> Line:
    """A bar whose filled part is heavier as well as coloured."""
    filled = min(max(round(share * width), int(share > 0)), width)
    return ("━" * filled, role), ("─" * (width - filled), "faint")
