import asyncio
import json

import pytest

from tests.support.files import write
from tests.support.runs import DONE, begin, code, events_of, last_told, play, until
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply
from tether_tui.core.errors import TetherError
from tether_tui.core.steering import Nudge, ReviewTest
from tether_tui.models.scripted import calls, says

pytestmark = pytest.mark.slow

REPORT = "pages() loses the last, partial page."
HEAD = "import unittest\nfrom pages import pages\n\n\nclass Secret(unittest.TestCase):\n"
CHECK = HEAD + "    def test_zebra(self):\n        self.assertEqual(pages(11), 2, 'marker')\n"
NODE = "test_hidden.py::Secret::test_zebra"
WRITE = calls("edit", path="test_hidden.py", new=CHECK)
SUBMIT = calls("submit", nodes=[NODE], entrypoint="pages", expected="2")


def repair(expression):
    return calls("edit", path="pages.py", new=f"def pages(count):\n    return {expression}\n")


RIGHT = repair("(count + 9) // 10")


@pytest.fixture
def project(tmp_path):
    test = (
        HEAD.replace("Secret", "Pages") + "    def test_full(self):\n        self.assertEqual(pages(20), 2)\n"
    )
    return write(
        tmp_path / "p", {"pages.py": "def pages(count):\n    return count // 10\n", "test_pages.py": test}
    )


async def test_the_repairer_revises_against_a_check_that_it_never_sees(project, home):
    run_it = calls("bash", command="python3 -m unittest test_hidden")
    snoop = calls("bash", command='ls -R . "$HOME"; grep -r "z[e]bra" .')
    crash = repair("2 if count == 20 else 1 // 0")
    script = [WRITE, run_it, SUBMIT, snoop, crash, DONE, RIGHT, DONE]
    run = await play(project, script, goal=REPORT, write_test=True, tools=("edit", "bash"))

    assert (run.result.reason, run.result.changed) == ("verified", ("pages.py",))
    assert [(p.phase, p.round) for p in events_of(run, ev.PhaseStarted)] == [
        ("write_test", 0),
        ("repair", 0),
        ("repair", 1),
    ]
    assert run.state.frozen_test_result.green and run.state.gate.green
    seen = json.dumps(run.model.requests[-1].wire())
    assert "ZeroDivisionError" in seen and "pages.py:2" in seen
    for secret in ("test_hidden", "zebra", "Secret", "marker"):
        assert secret not in seen
    assert not (project / "test_hidden.py").exists()
    assert "test_zebra" in (home / "sessions" / run.id / "tests.patch").read_text()


FLAKY = (
    HEAD
    + "    def test_zebra(self):\n        import os\n"
    + "        raise type('E' + os.urandom(8).hex(), (Exception,), {})\n"
)


@pytest.mark.parametrize(
    ("source", "node", "reason"),
    [
        (None, NODE, "no test"),
        (CHECK, "test_hidden.py::Secret", "a file or a suite"),
        (CHECK, "test_hidden.py::Secret::test_horse", "no such test"),
        (CHECK.replace("11", "20"), NODE, "does not fail"),
        ("import nothing_here\n" + CHECK, NODE, "could not be loaded"),
        (CHECK.replace("pages(11)", "paegs(11)"), NODE, "other than behaviour"),
        (FLAKY, NODE, "second run"),
    ],
    ids=["empty", "suite", "missing", "passes", "import", "typo", "flaky"],
)
async def test_a_bundle_that_does_not_qualify_is_refused_with_the_reason(project, source, node, reason):
    written = calls("edit", path="test_hidden.py", new=source).calls if source else ()
    submission = Reply(calls=(*written, *calls("submit", nodes=[node]).calls))
    run = await play(project, [submission], write_test=True, max_steps=1)

    assert reason in events_of(run, ev.CallFinished)[-1].result
    assert (run.result.reason, run.result.exit_code, run.state.phase.phase) == (
        "no_valid_test",
        1,
        "write_test",
    )


async def test_the_writer_may_change_only_tests_and_prose_is_no_submission(project):
    run = await play(project, [RIGHT, *[says("The test is: pages(11) == 2")] * 3], write_test=True)

    assert "only tests" in last_told(run.model.requests[1])
    assert (run.result.reason, run.result.changed) == ("no_valid_test", ())


async def test_the_person_can_reject_the_test_and_then_edit_it(project):
    run = begin(project, [WRITE, SUBMIT, SUBMIT, RIGHT, DONE], write_test=True, attended=True)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.review)
    run.steer(ReviewTest(False, "too narrow"))
    await until(run, lambda state: state.review and state.step == 3)
    run.steer(ReviewTest(True, edits={"test_hidden.py": CHECK.replace("11", "19")}))

    assert (await playing).reason == "verified"
    assert "too narrow" in last_told(run.model.requests[2])
    assert run.state.frozen_test.edited and "pages(19)" in run.state.frozen_test.diffs[0].hunks


async def test_a_nudge_sent_now_ends_the_review_and_a_late_answer_does_not_accept_the_next_test(project):
    rewrite = calls("edit", path="test_hidden.py", old="11", new="19")
    run = begin(project, [WRITE, SUBMIT, rewrite, SUBMIT], write_test=True, attended=True, max_steps=4)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.review)
    first = run.state.review.snapshot
    run.steer(Nudge("try 19", now=True))
    assert run.state.review is None

    await until(run, lambda state: state.review)
    run.steer(ReviewTest(False, snapshot=run.state.review.snapshot))
    run.steer(ReviewTest(True, snapshot=first))
    assert (await playing).reason == "no_valid_test"


async def test_rounds_run_out_and_the_frozen_check_can_be_reused(project):
    wrong = [repair("count // 10 + 0"), DONE, repair("int(count / 10)")]
    first = await play(project, [WRITE, SUBMIT, *wrong], write_test=True, rounds=1, round_steps=1)

    assert (first.result.reason, first.result.applied) == ("max_steps", False)
    assert first.state.gate.green and not first.state.frozen_test_result.green
    second = await play(project, [RIGHT, DONE], frozen_check=first.id)
    assert second.result.reason == "verified"


async def test_the_direct_strategy_repairs_against_the_users_own_test(project, tmp_path):
    hidden = write(tmp_path / "mine", {"test_mine.py": CHECK}) / "test_mine.py"
    script = [
        code(f"def pages(count):\n    return {body}") for body in ("int(count / 10)", "-(-count // 10)")
    ]
    run = await play(project, script, goal=REPORT, frozen_check=str(hidden), strategy="direct")

    assert (run.result.reason, run.state.phase.round) == ("verified", 1)


def test_a_hidden_test_inside_the_project_is_refused(project):
    with pytest.raises(TetherError, match="inside the project"):
        begin(project, [], frozen_check=str(project / "test_pages.py"))
