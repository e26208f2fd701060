"""Did the gate run with the original tests and settings?"""

from collections.abc import Collection

from tether_tui.core.gate import Check
from tether_tui.core.text import name_some
from tether_tui.gates.protection.patch_filter import FilteredPatch

NAME = "tests untouched"


def check(patch: FilteredPatch, dropped: Collection[str]) -> Check:
    if patch.test_changes:
        return Check(NAME, "not_checked", f"Allowed to change: {name_some(sorted(patch.test_changes))}.")
    note = f" Changes to {name_some(sorted(dropped))} were dropped." if dropped else ""
    return Check(NAME, "passed", f"The gate ran with the original tests and settings.{note}")
