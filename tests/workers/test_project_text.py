import pytest

from tests.support.files import write
from tests.support.runs import DONE, FIX, READ, begin, events_of, last_told, play
from tether_tui.core import events as ev
from tether_tui.core.steering import Nudge


def system_of(run):
    return run.model.requests[0].messages[0].content


@pytest.mark.parametrize(
    ("files", "sent"),
    [
        ({"AGENTS.md": "Use tabs.\n", "CLAUDE.md": "Use spaces.\n"}, "AGENTS.md"),
        ({"AGENTS.md": "\n", "Claude.md": "\ufeffUse tabs.\r\n"}, "Claude.md"),
    ],
)
async def test_the_instructions_are_sent_and_the_log_says_so(prices, files, sent):
    write(prices, files)

    run = await play(prices, [READ], max_steps=1)

    assert system_of(run).endswith(f"from {sent}:\nUse tabs.")
    assert (run.state.instructions.path, run.state.instructions.shortened) == (sent, False)


async def test_long_instructions_take_only_a_share_of_the_window(prices):
    write(prices, {"AGENTS.md": "Keep functions short.\n" * 5000})

    run = await play(prices, [FIX, DONE], window=4096)

    assert run.result.reason == "verified"
    assert run.state.instructions.shortened and 200 < run.state.instructions.tokens <= 4096 // 8


async def test_a_link_is_followed_only_inside_the_project(prices, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "secret"
    outside.write_text("hunter2")
    write(prices, {"docs/rules.md": "Use tabs.\n"})
    (prices / "AGENTS.md").symlink_to(outside)
    (prices / "CLAUDE.md").symlink_to("docs/rules.md")

    run = await play(prices, [READ], max_steps=1)

    assert system_of(run).endswith("from CLAUDE.md:\nUse tabs.")


async def test_files_named_with_an_at_sign_are_attached(prices):
    write(prices, {"my notes.txt": "Tax is added.\n", ".env": "KEY=hunter2\n"})
    goal = "Fix @./prices.py, as ada@prices.py said. See @.env, @../up.py and the @property."
    run = begin(
        prices, [lambda _: run.steer(Nudge('Read @"my notes.txt"')) or READ, READ], goal=goal, max_steps=2
    )

    await run.play()

    first, second = map(last_told, run.model.requests)
    assert first.count("prices.py:\n```") == 1 and "sum(prices) * rate" in first and "hunter2" not in first
    assert "my notes.txt:\n```\nTax is added.\n```" in second
    assert [note.text.split()[0] for note in events_of(run, ev.Noted) if note.warning] == ["@../up.py"]
