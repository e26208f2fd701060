from tests.support.runs import FIX, play
from tether_tui.models.scripted import calls
from tether_tui.session.landing.commit_message import commit_message


async def test_no_key_of_the_goal_or_the_summary_enters_history(prices):
    key = "sk-ant-api03-x7k2m9q4w8e1r5t3y6u0"
    done = calls("done", summary=f"Tried it with {key}.")

    run = await play(prices, [FIX, done], goal=f"{'Fix it. ' * 7}{key}")

    assert "sk-ant" not in commit_message(run.id)
    assert commit_message(run.id).endswith("Tried it with [masked].")
