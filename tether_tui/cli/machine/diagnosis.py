"""One line of `tether doctor`."""

from dataclasses import dataclass
from typing import Literal

from tether_tui.core.errors import TetherError


@dataclass(frozen=True)
class Diagnosis:
    name: str
    status: Literal["PASS", "WARN", "FAIL"]
    detail: str
    remedy: str = ""


def failed(name: str, error: TetherError) -> Diagnosis:
    return Diagnosis(name, "FAIL", error.cause, error.remedy)


def not_checked(name: str, why: str, remedy: str = "") -> Diagnosis:
    """A check that could not be made never passes."""
    return Diagnosis(name, "WARN", f"not checked: {why}", remedy)
