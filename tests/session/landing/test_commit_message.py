from tests.support.files import commit_all
from tests.support.runs import DONE, FIX, play
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.report.share.mask import masked, without_secrets
from tether_tui.session.landing.commit_message import commit_message
from tether_tui.session.launch import resume
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path


async def test_no_key_of_the_goal_or_the_summary_enters_history(prices):
    key = "sk-ant-api03-x7k2m9q4w8e1r5t3y6u0"
    done = calls("done", summary=f"Tried it with {key}.")

    run = await play(prices, [FIX, done], goal=f"{'Fix it. ' * 7}{key}")

    assert "sk-ant" not in commit_message(run.id)
    assert commit_message(run.id).endswith("Tried it with [masked].")


async def test_the_value_of_a_secret_variable_enters_neither_history_nor_an_export(prices):
    value = "9f8e7d6c5b4a3928"
    run = await play(prices, [FIX, calls("done", summary=f"Tried it with {value}.")], env=(f"TOKEN={value}",))
    events = read_log(log_path(run.id))

    assert commit_message(run.id).endswith("Tried it with [masked].")
    assert value in repr(events) and value not in repr([masked(events), without_secrets(events)])


async def test_a_follow_up_does_not_claim_what_the_user_has_committed(prices):
    commit_all(prices)
    first = await play(prices, [FIX, DONE])
    commit_all(prices)
    model = ScriptedModel([calls("edit", path="NOTES.md", old="", new="Tax.\n"), DONE])

    second = await resume(first.id, nudge="Add notes.", model=model).play()

    assert commit_message(second.id).startswith("Add notes.")
