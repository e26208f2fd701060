import asyncio
import json

from msgspec.structs import replace

from tests.support.runs import DONE, FIX, begin, until
from tether_tui.core.outcome import Waiting
from tether_tui.core.result import Result
from tether_tui.core.state import State
from tether_tui.core.steering import Answer
from tether_tui.report.terminal import notification
from tether_tui.session.notify import notice_of


async def lines_of(path, count):
    async with asyncio.timeout(30):
        while not path.exists() or len(lines := path.read_text().splitlines()) < count:
            await asyncio.sleep(0.02)
    return lines


async def test_the_users_command_hears_of_a_wait_and_of_the_end_as_data(prices, home):
    heard = home / "heard"
    command = f'printf "%s\\n%s\\n" "$TETHER_TITLE|$TETHER_TEXT" "$(cat)" >> {heard}'
    (home / "config.toml").write_text(f"notify = {json.dumps(command)}")
    goal = 'Fix "$(echo it)" `now`'
    run = begin(prices, [FIX, DONE], goal=goal, approve=True, attended=True)

    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.waiting)
    await lines_of(heard, 2)
    run.steer(Answer(allowed=True))
    await playing

    asked, waiting, ended, result = await lines_of(heard, 4)
    assert asked == f"Tether: {run.id} needs your approval|edit: prices.py"
    assert json.loads(waiting)["waiting"] == {"kind": "approval", "text": "edit: prices.py"}
    assert ended == f"Tether: {run.id} is done|{goal}"
    assert json.loads(result)["applied"] is True


def test_a_workers_text_cannot_end_the_terminals_notification():
    question = Waiting("question", "Which?\x07\x1b\\\x1b]52;c;eA==\x07\x9c;\nor")
    notice = notice_of(replace(Result.of(State(id="k3v9x2"), ""), waiting=question))

    for environment in ({}, {"TERM": "xterm-kitty"}, {"TERM": "foot"}):
        sequence = notification(notice, environment)
        assert sequence.startswith("\x1b]") and sequence.endswith("\x1b\\")
        assert sequence[2:-2].isprintable() and "k3v9x2 has a question" in sequence
