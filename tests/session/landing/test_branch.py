"""`--branch`."""

import pytest

from tests.support.files import git
from tests.support.runs import DONE, FIX, begin, events_of, play
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session import launch
from tether_tui.session.landing.land import apply_session

EXPLAIN = calls("edit", path="prices.py", old="(1 + rate)", new="(1 + rate)  # with tax")


@pytest.fixture
def repository(prices):
    git(prices, "init", "-q", "-b", "main")
    git(prices, "config", "user.name", "Test")
    git(prices, "config", "user.email", "test@example.com")
    git(prices, "add", "-A")
    git(prices, "commit", "-qm", "Start")
    return prices


def standing(project):
    files = {path.name: path.read_bytes() for path in project.iterdir() if path.is_file()}
    return (
        files,
        (project / ".git/index").read_bytes(),
        git(project, "log", "--format=%H %D", "--decorate-refs=HEAD"),
    )


async def test_the_commit_is_judged_without_the_users_own_work_which_stays_as_it_is(repository):
    (repository / "test_prices.py").write_text("raise SystemExit('half written')\n")
    (repository / "notes.txt").write_text("staged\n")
    git(repository, "add", "notes.txt")
    before = standing(repository)

    run = await play(repository, [FIX, DONE], branch="fix/tax")

    result = run.result
    assert (result.status, result.branch, result.applied, result.can_apply) == (
        "completed",
        "fix/tax",
        False,
        False,
    )
    assert standing(repository) == before
    assert git(repository, "diff", "--name-only", "main", "fix/tax") == "prices.py\n"
    assert git(repository, "rev-parse", "--short", "fix/tax").strip() == result.commit
    assert "notes.txt, test_prices.py" in events_of(run, ev.Noted)[0].text


@pytest.mark.parametrize("name", ["main", "main/sub", "", "-f", "a b", "a..b", "HEAD", "@{-1}"])
def test_a_name_that_is_taken_or_impossible_is_refused_at_once(repository, name):
    git(repository, "checkout", "-qb", "other")
    with pytest.raises(TetherError, match=r"already a branch main|cannot be the name"):
        begin(repository, [], branch=name)


async def test_a_branch_that_appears_meanwhile_is_not_moved(repository):
    def done(_):
        git(repository, "branch", "fix")
        return DONE

    run = await play(repository, [FIX, done], branch="fix")

    assert run.result.reason == "apply_conflict"
    assert git(repository, "rev-parse", "fix") == git(repository, "rev-parse", "main")

    again = await launch.resume(run.id, {"branch": "other"}, model=ScriptedModel([DONE])).play()
    assert again.branch == "other"


async def test_a_follow_up_builds_on_the_branch_in_a_new_one(repository):
    first = await play(repository, [FIX, DONE], branch="fix")

    second = await launch.resume(first.id, nudge="Explain it.", model=ScriptedModel([EXPLAIN, DONE])).play()

    assert second.branch == "fix-2"
    assert git(repository, "rev-parse", "fix-2^") == git(repository, "rev-parse", "fix")


async def test_a_follow_up_keeps_what_the_user_committed_to_the_branch(repository):
    first = await play(repository, [FIX, DONE], branch="fix")
    git(repository, "switch", "-q", "fix")
    git(repository, "commit", "-q", "--allow-empty", "-m", "Mine")

    await launch.resume(first.id, nudge="Explain it.", model=ScriptedModel([EXPLAIN, DONE])).play()

    assert git(repository, "log", "-1", "--format=%s", "fix-2^").strip() == "Mine"


async def test_a_session_does_not_start_without_the_branch_that_it_waited_for(repository):
    first = await play(repository, [FIX, DONE], branch="fix")

    second = await play(repository, [], after=(first.id,), job="change")
    assert second.result.reason == "never_started" and "branch fix" in second.result.message

    git(repository, "merge", "-q", "fix")
    assert (await launch.resume(second.id, model=ScriptedModel([EXPLAIN, DONE])).play()).applied


async def test_a_follow_up_to_a_patch_that_waited_leaves_out_uncommitted_work(repository):
    source = repository / "prices.py"
    source.write_text("# Mine.\n\n\n" + source.read_text())
    first = await play(repository, [FIX, DONE], branch="fix", apply=False)

    model = ScriptedModel([EXPLAIN, DONE])
    await launch.resume(first.id, {"apply": True}, nudge="Explain it.", model=model).play()

    committed = git(repository, "show", "fix:prices.py")
    assert "with tax" in committed and "Mine" not in committed


@pytest.mark.slow
async def test_a_session_starts_after_a_patch_that_landed_with_its_follow_up(repository):
    first = await play(repository, [FIX, DONE], apply=False)
    model = ScriptedModel([EXPLAIN, DONE])
    await launch.resume(first.id, {"apply": True}, nudge="Explain it.", model=model).play()
    reword = calls("edit", path="prices.py", old="(1 + rate)", new="(rate + 1)")

    assert (await play(repository, [reword, DONE], after=(first.id,), job="change")).result.applied


async def test_a_patch_that_waited_for_the_user_is_applied_to_its_branch(repository):
    run = await play(repository, [FIX, DONE], branch="fix", apply=False)
    before = standing(repository)

    await apply_session(run.id, message="Add the tax")

    assert standing(repository) == before
    assert git(repository, "log", "--format=%s", "fix") == "Add the tax\nStart\n"


async def test_a_doubt_holds_up_a_branch_too_until_the_user_says_yes(repository):
    (repository / "people.csv").write_text("".join(f"{number},name{number}\n" for number in range(50)))
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add people")
    emptying = calls("bash", command="echo 1,test > people.csv")

    run = await play(repository, [emptying, FIX, DONE], branch="fix/tax", tools=("edit", "bash"))

    assert run.result.reason == "needs_confirmation"
    assert not git(repository, "branch", "--list", "fix/tax")
    assert await apply_session(run.id, confirmed=None) == ("people.csv", "prices.py")
    assert git(repository, "branch", "--list", "fix/tax")
