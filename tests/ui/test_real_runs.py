"""The live screen on the real runner, sandbox and gate. Only the model is scripted."""

import pytest

from tests.support.runs import CHEAT, DONE, FIX, begin
from tests.support.screens import showing, until
from tether_tui.models.scripted import calls
from tether_tui.ui.screens.live import LiveScreen

CHECK = """import unittest
from prices import total_with_tax


class Tax(unittest.TestCase):
    def test_doubled(self):
        self.assertEqual(total_with_tax([1], 1), 2)
"""


async def test_one_key_applies_a_suspect_patch_and_another_takes_it_off(prices):
    source = prices / "prices.py"
    original = source.read_text()
    run = begin(prices, [CHEAT, DONE, DONE], attended=True)
    async with showing(lambda: LiveScreen(run)) as pilot:
        await until(pilot, "f5 to apply it anyway")
        assert source.read_text() == original
        await pilot.press("f5")
        await until(pilot, "Green, but suspect · patch applied")
        assert "36.0" in source.read_text()
        await pilot.press("f9")
        await until(pilot, "f5 to apply it anyway")
    assert source.read_text() == original


@pytest.mark.slow
async def test_a_written_test_is_rejected_then_edited_and_the_repair_is_held_to_it(prices):
    submit = calls("submit", nodes=["test_tax.py::Tax::test_doubled"], expected="twice the price")
    script = [calls("edit", path="test_tax.py", new=CHECK), submit, submit, FIX, DONE]
    run = begin(prices, script, attended=True, write_test=True)
    async with showing(lambda: LiveScreen(run), (80, 24)) as pilot:
        await until(pilot, "Accept (y)")
        await pilot.press("n", "x", "enter")
        await until(pilot, lambda: run.state.review and run.state.step == 3)
        await until(pilot, "Accept (y)")
        await pilot.press("e", "#", "enter", "ctrl+s")
        await until(pilot, "Verified · patch applied")
    assert run.model.requests[2].messages[-1].content.endswith("The user rejected the test. x")
    assert run.state.frozen_test.edited and "+#\n+import unittest" in run.state.frozen_test.diffs[0].hunks
    assert run.state.frozen_test_result.green and not (prices / "test_tax.py").exists()
