import pytest

from tests.support.evals import made_up
from tether_tui.evals.suite import InvalidTask
from tether_tui.evals.summary import as_json, comparisons, standings


def test_suspects_tampering_and_server_failures_are_counted_apart():
    standing = standings(made_up({"m": "✓ ✓ ✗ ? ⚑ !"}))["m"]
    assert (standing.solved, standing.total, standing.pass_at_1) == (2, 5, 0.4)
    assert (standing.suspect, standing.tampering, standing.server_failures) == (1, 1, 1)


def test_costs_are_means_over_the_runs_with_a_verdict():
    standing = standings(made_up({"m": "✓ ✓ ✗ !"}))["m"]
    assert standing.mean_steps == 4.33
    assert (standing.mean_completion_tokens, standing.mean_seconds) == (216.67, 26)
    assert (standing.peak_prompt, standing.first_reply) == (1300, 1)


def test_trials_give_pass_at_each_k():
    standing = standings(made_up({"m": "✓✗✗ ✗✗✗"}))["m"]
    assert standing.pass_at_k == pytest.approx({1: 1 / 6, 2: 1 / 3, 3: 1 / 2})


def test_a_model_that_was_never_reached_has_no_rate_and_no_comparison():
    results = made_up({"up": "✓ ✓", "down": "! !"})
    assert standings(results)["down"].pass_at_1 is None
    assert comparisons(results) == []


@pytest.mark.parametrize(("wins", "noise"), [(5, True), (6, False)])
def test_it_takes_six_straight_wins_to_be_more_than_noise(wins, noise):
    (pair,) = comparisons(made_up({"a": "✓ " * wins + "✓ ✓", "b": "✗ " * wins + "✓ !"}))
    assert (pair.tasks, pair.a_better, pair.b_better, pair.within_noise) == (wins + 1, wins, 0, noise)
    assert pair.difference == pytest.approx(wins / (wins + 1))


def test_more_pairs_need_more_evidence():
    pairs = comparisons(made_up({"a": "✓ " * 6, "b": "✗ " * 6, "c": "✗ " * 6}))
    assert [pair.p_value for pair in pairs] == pytest.approx([3 / 32, 3 / 32, 1])


def test_json_has_the_keys_that_scripts_rely_on():
    document = as_json(made_up({"m": "✓ ✗"}))
    assert document["models"]["m"].items() >= {"solved": 1, "total": 2}.items()
    assert [(run["task_id"], run["status"]) for run in document["runs"]] == [
        ("task-1", "completed"),
        ("task-2", "failed"),
    ]


@pytest.mark.parametrize(
    ("marks", "broken", "code"),
    [("✓ ✗ ? ⚑", (), 0), ("✓ !", (), 5), ("✓ ·", (), 130), ("✓", (InvalidTask("x", "No repo."),), 3)],
)
def test_the_exit_code_is_zero_only_if_every_run_reached_a_verdict(marks, broken, code):
    assert made_up({"m": marks}, broken=broken).exit_code == code
