"""What the roles that write tests have in common: the regression test's writer, and the critic."""

from tether_tui.core.files import Changes
from tether_tui.core.gate import Finding
from tether_tui.judge.protection.patch_filter import FilteredPatch
from tether_tui.workers.roles.role import Role


class Author(Role):
    """Only its tests are kept, and no gate runs until it submits them."""

    needs_tools = "writing a test needs tools"
    only_tests = "You may change only tests and fixtures."
    how_to_submit = "That was no tool call. Write the test with edit, then call submit."

    @property
    def given(self) -> Changes:
        """The changes that its copy starts with, and must keep."""
        return {}

    def may_write(self, path: str) -> bool:
        return self.session.area.gate.is_test_file(path)

    def filter_patch(self, changes: Changes) -> FilteredPatch:
        given = self.given
        tests = {path: file for path, file in changes.items() if self.may_write(path)}
        edited = {path for path, _ in changes.items() ^ given.items()} - tests.keys()
        dropped = (Finding("source_edited", path, self.only_tests, weight="note") for path in sorted(edited))
        return FilteredPatch({**given, **tests}, {}, tuple(dropped))

    async def after_change(self) -> str:
        return ""

    def after_talk(self) -> str:
        return self.how_to_submit
