"""What a change is held to. Tether's commands differ only in the rules that they pass to the judge."""

from dataclasses import dataclass, replace
from typing import Literal

from tether_tui.core.settings import Settings

EVERY_TEST = ("",)
"""As `Rules.must_fix`: every name contains the empty text."""

TestEdits = Literal["none", "additions", "updates", "any"]
"""What may be done to the existing tests. A new file of tests is always allowed.

`updates` lets a test follow a new behaviour, but not be skipped or made weaker. `any` lets that in too.
"""
Review = Literal["new_expectations", "rewritten_tests", "every_edit"]
"""Which edits to tests a person must see: those without which the original tests fail, all but additions,
or all."""


@dataclass(frozen=True)
class Rules:
    commands: tuple[str, ...]
    """The gate. With none, a change is `unverified`."""
    timeout: float = 300.0
    protect: tuple[str, ...] = ()
    """Globs of files that may not change, beside the tests and their settings."""
    min_patch_coverage: float | None = None

    must_fix: tuple[str, ...] = EVERY_TEST
    """The red tests whose names contain one of these must turn green. The others may stay red."""
    must_start_red: tuple[str, ...] = ()
    """A task's expected failures. The gate is broken if one of them passes on the base."""
    must_exist: tuple[str, ...] = ()
    """Tests that the project must still have, or commands that must still fail on the base."""
    needs_gate: bool = True
    """A gate that can run no test is an error. Otherwise it makes the change `unverified`."""

    drops_protected: bool = True
    """A worker's edits to protected files are put back. A change that is already made is judged whole."""
    keeps_settings: bool = False
    """A worker's edits to the runner's settings and the gate's scripts are not put back, but reviewed."""
    test_edits: TestEdits = "none"
    review: Review = "rewritten_tests"

    @property
    def allows_old_failures(self) -> bool:
        return self.must_fix != EVERY_TEST

    @property
    def allows_updates(self) -> bool:
        return self.test_edits in ("updates", "any")


def for_worker(settings: Settings, must_start_red: tuple[str, ...] = ()) -> Rules:
    """The rules of a session, which also hold when its patch is merged or only a part of it lands."""
    rules = replace(_from(settings), must_start_red=must_start_red)

    if settings.job != "fix":
        rules = replace(rules, must_fix=(), needs_gate=False, keeps_settings=True, test_edits="updates")
    elif settings.allow_green:
        rules = replace(rules, test_edits="additions")

    if settings.target:
        rules = replace(rules, must_fix=settings.target)
    if settings.allow_test_edits:
        rules = replace(rules, test_edits="any", review="every_edit")
    return rules


def for_check(settings: Settings) -> Rules:
    """The rules of `tether check` and `tether watch --verify`."""
    rules = replace(_from(settings), drops_protected=False)
    if settings.allow_test_edits:
        return replace(rules, test_edits="any")
    return replace(rules, test_edits="updates", review="new_expectations")


def for_hook(settings: Settings) -> Rules:
    """An agent is not sent back for what was red before it began."""
    return replace(for_check(settings), must_fix=())


def _from(settings: Settings) -> Rules:
    return Rules(settings.verify, settings.gate_timeout, settings.protect, settings.min_patch_coverage)
