import json

from tests.support.cli import tether
from tests.support.evals import save_some_sessions


def test_with_no_sessions_it_says_how_to_start_one():
    done = tether("stats")
    assert (done.returncode, "tether demo" in done.stdout) == (0, True)


def test_json_is_one_value_with_each_model():
    save_some_sessions()
    document = json.loads(tether("stats", "--json").stdout)
    assert document["sessions"] == 5
    assert {name: each["passed"] for name, each in document["models"].items()} == {
        "ollama/small": 1,
        "ollama/large": 1,
    }


def test_the_screen_needs_a_terminal():
    done = tether("stats", "--screen")
    assert (done.returncode, "needs a terminal" in done.stderr) == (2, True)
