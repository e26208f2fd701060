"""The old name of `verdict.Baseline`."""

from tether_tui.gates.verdict import Baseline as Assessor

__all__ = ["Assessor"]
