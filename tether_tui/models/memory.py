"""Whether a model fits this machine's main memory. A graphics card's is not counted."""

_OVERHEAD = 1.5e9


def total_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().total)


def free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def memory_for(weights: int) -> int:
    """A rough figure for a loaded model: its weights, and the cache and buffers for its window."""
    return int(weights * 1.1 + _OVERHEAD)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
