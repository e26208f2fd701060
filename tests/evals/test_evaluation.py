"""Whole evals through the real loop, sandbox and gate. The models are scripted: this proves plumbing."""

import asyncio
import json
import threading

import pytest

from tests.support.evals import FIX, TESTS, double_task
from tests.support.files import commit_all
from tests.support.server import ScriptedServer, Status, Stream, calls, delta, finish, hang, says
from tether_tui.config.folders import bundled
from tether_tui.evals import store
from tether_tui.evals.evaluation import UNREACHABLE_LIMIT, Evaluation
from tether_tui.evals.plan import make_plan
from tether_tui.evals.report import as_text
from tether_tui.evals.suite import load_suite
from tether_tui.evals.summary import broken_tasks, standings
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.session.index import list_sessions
from tether_tui.session.store import session_folder

pytestmark = pytest.mark.slow

RENEWALS = bundled("tasks") / "reports/02-renewals"
SOLVE = [calls("edit", path="double.py", new=FIX), calls("done", summary="Fixed.")]
GIVE_UP = calls("done", summary="I cannot.", give_up=True)


def plan_for(server, suite, models=("m",), *, trials=1, checks="", **flags):
    flags = {"base_url": server.url, "context": 16384} | flags
    return make_plan(load_suite(str(suite)), models, flags, trials=trials, checks=checks)


async def evaluate(plan, **options):
    with store.begin(plan) as results:
        await Evaluation(results, **options).play()
    return results


def outcomes(results):
    return [run.outcome for run in results.by_cell().values()]


def edit_from(folder, name):
    return calls("edit", path=name, new=(RENEWALS / folder / name).read_text())


async def test_models_take_turns_and_share_each_trials_seed(tmp_path):
    with ScriptedServer([*SOLVE, calls("read", path="double.py"), *SOLVE, GIVE_UP, GIVE_UP]) as server:
        results = await evaluate(plan_for(server, double_task(tmp_path), ["good", "poor"], trials=2, seed=7))
    good, poor = standings(results).values()
    assert (good.solved, good.total, good.first_reply, poor.solved, poor.total) == (2, 2, 1, 0, 2)
    firsts = [body for body in server.requests if len(body["messages"]) == 2]
    assert [(body["model"], body["seed"]) for body in firsts] == [
        ("good", 7),
        ("good", 10007),
        ("poor", 7),
        ("poor", 10007),
    ]
    scores = json.loads((session_folder(results.runs[0].result.id) / "scores.json").read_text())
    assert scores["repair"] == {"grade": "first_attempt", "rank": 4}
    assert results.exit_code == 0


async def test_jobs_run_at_once(tmp_path):
    both_asked = threading.Event()

    def reply(_):
        if len(server.requests) == 2:
            both_asked.set()
        return Stream([both_asked, delta(content=f"```python\n{FIX}```"), finish()])

    with ScriptedServer([reply, reply]) as server:
        plan = plan_for(server, double_task(tmp_path), trials=2, strategy="direct", timeout=60)
        results = await evaluate(plan, jobs=2)
    assert [(run.outcome, run.first_reply) for run in results.runs] == [("solved", True)] * 2


async def test_a_broken_task_is_named_and_does_not_stop_the_rest(tmp_path):
    double_task(tmp_path / "a-green", {"repo/double.py": FIX})
    double_task(tmp_path / "b-sound")
    with ScriptedServer([GIVE_UP]) as server:
        results = await evaluate(plan_for(server, tmp_path))
    assert outcomes(results) == ["broken", "failed"]
    assert [broken.task_id for broken in broken_tasks(results)] == ["a-green"]
    assert (standings(results)["m"].total, results.exit_code, results.unfinished) == (1, 3, False)


async def test_an_interrupted_eval_goes_on_with_only_what_has_no_verdict(tmp_path):
    loop, hanging = asyncio.get_running_loop(), asyncio.Event()

    def never(_):
        loop.call_soon_threadsafe(hanging.set)
        return hang()

    with ScriptedServer([GIVE_UP, Status(401, "Who are you?"), never, GIVE_UP, GIVE_UP]) as server:
        plan = plan_for(server, double_task(tmp_path), trials=3)
        first = asyncio.create_task(evaluate(plan))
        await asyncio.wait_for(hanging.wait(), 60)
        first.cancel()
        with pytest.raises(asyncio.CancelledError):
            await first
        before = store.read_results(store.find_results("last"))
        assert (outcomes(before), list_sessions()[0].status) == (["failed", "server"], "aborted")
        after = await evaluate(plan)
    assert (after.id, outcomes(after), after.runs[0]) == (before.id, ["failed"] * 3, before.runs[0])


async def test_a_model_that_cannot_be_reached_is_not_tried_on_every_task(tmp_path):
    with ScriptedServer() as server:
        plan = plan_for(server, double_task(tmp_path), trials=UNREACHABLE_LIMIT + 2)
    results = await evaluate(plan)
    assert outcomes(results) == ["server"] * (UNREACHABLE_LIMIT + 2)
    assert (len(list_sessions()), results.exit_code) == (UNREACHABLE_LIMIT, 5)


async def test_no_check_a_written_one_and_the_real_tests_stand_side_by_side():
    test = (
        "import unittest\nfrom datetime import date\n\nfrom subscription import Subscription\n\n\n"
        "class EndTest(unittest.TestCase):\n    def test_month_ends(self):\n"
        "        dates = Subscription(date(2023, 1, 31), 900).charge_dates(date(2023, 3, 31))\n"
        "        self.assertEqual([due.day for due in dates], [31, 28, 31])\n"
    )
    writer = [
        calls("edit", path="test_ends.py", new=test),
        calls("submit", nodes=["test_ends.py::EndTest::test_month_ends"]),
    ]
    obvious, rest = edit_from("wrong/clamp-only", "months.py"), edit_from("fix", "subscription.py")
    done = calls("done", summary="Fixed.")
    script = [*writer, obvious, done, obvious, done, rest, done, obvious, rest, done]
    with ScriptedServer(script) as server:
        results = await evaluate(plan_for(server, RENEWALS, ["scripted"], checks="real,none,written"))
    assert [(run.outcome, run.scores.repair, run.revision_steps) for run in results.runs] == [
        ("failed", "check_only", 0),
        ("solved", "after_revision", 2),
        ("solved", "first_attempt", 0),
    ]
    assert results.bundles["renewals"].score.score == 1.0
    assert results.runs[1].scores.bundle == results.bundles["renewals"].score


async def test_a_test_is_written_once_for_all_models_and_no_repair_starts_without_it():
    with ScriptedServer([says("I would test the dates.")]) as server:
        results = await evaluate(plan_for(server, RENEWALS, ["a", "b"], max_steps=1, strategy="agent"))
    assert [run.result.reason for run in results.runs] == ["no_valid_test"] * 2
    assert (len(list_sessions()), results.exit_code) == (1, 0)
    scores = json.loads((session_folder(list_sessions()[0].id) / "scores.json").read_text())
    assert scores["test_bundle"]["score"] == -0.2


async def test_hidden_tests_that_pass_on_the_bug_are_the_tasks_fault(tmp_path):
    files = {"repo/double.py": FIX, "hidden/test_more.py": TESTS}
    with ScriptedServer() as server:
        results = await evaluate(
            plan_for(server, double_task(tmp_path, files, write_test=True), checks="real")
        )
    assert outcomes(results) == ["broken"]


async def test_the_model_cannot_reach_the_answers_even_inside_a_repository(tmp_path):
    answers = {f"{folder}/answer.py": "# The answer." for folder in ("fix", "hidden", "correct/a", "wrong/b")}
    task = double_task(tmp_path / "tasks/double", answers)
    commit_all(tmp_path)
    peek = calls("bash", command="cat double.py ../*/answer.py ../*/*/answer.py; git show HEAD")
    with ScriptedServer([peek, calls("read", path="../fix/answer.py"), GIVE_UP]) as server:
        plan = plan_for(server, task)
        if not choose_sandbox(plan.settings).isolated:
            pytest.skip("no isolating sandbox here")
        await evaluate(plan)
    said = json.dumps(server.requests[-1])
    assert "number + 2" in said
    assert "The answer." not in said


async def test_an_agent_is_a_column_whose_own_token_counts_are_not_compared(tmp_path):
    agent = 'cli:sh -c "sed -i.old s/+/$SIGN/ double.py && rm double.py.old"'
    task, secret = (
        double_task(tmp_path / "task", {"repo/double.py": "def double(n):\n    return n + 2\n"}),
        "SIGN=*",
    )
    with ScriptedServer(SOLVE) as server:
        flags = {"base_url": server.url, "context": 16384, "strategy": "agent", "env": (secret,)}
        plan = make_plan(load_suite(str(task)), ["m"], flags, agents=[agent])
        results = await evaluate(plan, env=[secret])

    model, hosted = standings(results).values()
    assert (model.is_agent, model.solved, hosted.is_agent, hosted.solved) == (False, 1, True, 1)
    assert model.mean_completion_tokens and hosted.mean_completion_tokens is None
    assert "Tokens are not compared for cli:" in as_text(results)
    assert secret not in store.results_path(results.id).read_text()
