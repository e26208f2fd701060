"""Copied to the front of PYTHONPATH as `sitecustomize.py`. Even Python 2.7 must be able to parse it."""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
if sys.version_info >= (3, 8) and os.environ.get("TETHER_PROBE"):
    try:  # noqa: SIM105
        __import__("tether_probe.start").start.start()
    except Exception:
        pass  # The gate sees that no report came, and says what it could not check.

# Step aside, so that the `sitecustomize` which this one hides still runs.
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    sys.modules["sitecustomize"] = _this
    if "sitecustomize" not in str(_error):
        raise
