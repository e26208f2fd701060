"""The loop, and all that decides what it does next. Start reading at `loop.py`."""
