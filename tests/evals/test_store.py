from pathlib import Path

import pytest

from tests.support.evals import double_task, made_up
from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import Verdict
from tether_tui.evals import store
from tether_tui.evals.grading import without_session
from tether_tui.evals.plan import make_plan
from tether_tui.evals.report import as_text
from tether_tui.evals.suite import load_suite
from tether_tui.evals.summary import standings

SAMPLE = Path(__file__).with_name("samples") / "results-format-1.json"


@pytest.fixture
def plan(tmp_path):
    double_task(tmp_path / "double")
    return lambda **flags: make_plan(load_suite(str(tmp_path)), ["m"], {"protect": ("*.txt",)} | flags)


def begun(plan, **options):
    with store.begin(plan, **options) as results:
        return results.id


def test_results_from_the_first_release_still_open():
    results = store.read_results(SAMPLE)
    figures = {name: (each.solved, each.total) for name, each in standings(results).items()}
    assert figures == {"scripted [none]": (0, 1), "scripted [written]": (1, 1), "scripted [real]": (1, 1)}
    assert results.bundles["renewals"].score.score == 1.0
    assert "Revision steps" in as_text(results)


def test_what_is_saved_is_what_is_read(plan):
    with store.begin(plan()) as results:
        results.runs = made_up({"m": "✓ ⚑ !"}).runs
        store.save(results)
    assert store.read_results(store.find_results(results.id[:3])) == results


def test_the_same_plan_goes_on_with_an_unfinished_eval(plan):
    assert begun(plan()) == begun(plan())


def test_any_difference_makes_a_new_eval(plan, tmp_path, monkeypatch):
    ids = [begun(plan()), begun(plan(), fresh=True), begun(plan(max_steps=3))]
    (tmp_path / "double/repo/double.py").write_text("")
    ids.append(begun(plan()))
    monkeypatch.setenv("TETHER_SANDBOX", "subprocess")
    assert len({*ids, begun(plan())}) == 5


def test_a_finished_eval_is_run_anew(plan):
    with store.begin(plan()) as results:
        results.record(without_session(results.plan.cells()[0], Verdict("max_steps")))
        store.save(results)
    assert begun(plan()) != results.id


def test_two_processes_never_share_an_eval(plan):
    with store.begin(plan()) as results:
        assert begun(plan()) != results.id
        with pytest.raises(TetherError, match="still running"), store.claim(store.results_path(results.id)):
            pass


@pytest.mark.parametrize(
    ("text", "complaint"), [('{"format": 2}', "newer Tether"), ('{"for', "does not hold")]
)
def test_a_newer_or_damaged_file_is_refused_and_does_not_block_a_new_eval(plan, text, complaint):
    id = begun(plan())
    store.results_path(id).write_text(text)
    with pytest.raises(TetherError, match=complaint):
        store.read_results(store.find_results("last"))
    assert begun(plan()) != id
