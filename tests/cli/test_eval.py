import csv
import json

import pytest

from tests.support.cli import tether
from tests.support.evals import FIX, ROW, double_task
from tests.support.files import write
from tests.support.server import ScriptedServer, says

pytestmark = pytest.mark.slow


def test_rows_are_run_reported_shown_again_and_exported_with_their_scores(tmp_path):
    rows = [json.dumps(ROW | {"task_id": f"Python/{number}"}) for number in range(3)]
    suite = write(tmp_path, {"rows.jsonl": "\n".join(rows)}) / "rows.jsonl"
    with ScriptedServer([says(f"```python\n{FIX}```")], window=8192) as server:
        options = ["--base-url", server.url, "--strategy", "direct", "--limit", 1, "--json"]
        done = tether("eval", "--suite", suite, "--model", "m", *options)
    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    assert document["models"]["m"].items() >= {"solved": 1, "total": 1, "first_reply": 1}.items()
    assert "[####################] 1/1" in done.stderr
    assert "Left out 2 of the suite's 3 tasks." in done.stderr

    (row,) = csv.DictReader(tether("eval", "--show", "last", "--format", "csv").stdout.splitlines())
    assert (row["task_id"], row["outcome"]) == ("Python/0", "solved")
    trace = json.loads(tether("export", document["runs"][0]["id"], "--format", "atif").stdout)
    assert trace["extra"]["scores"]["repair"]["grade"] == "first_attempt"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--checks", "some"], "Choose from none, written, real"),
        (["--model", "ollama/"], "names no model"),
        (["--test-model", "big"], "Add --write-test"),
        (["--resume", "last", "--trials", "2"], "as it was planned"),
        (["--resume", "last"], "There is no eval"),
    ],
)
def test_bad_usage_is_one_line_and_stores_nothing(home, arguments, complaint):
    done = tether("eval", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert complaint in done.stderr
    assert not (home / "evals").exists()


def test_a_task_whose_toolchain_is_missing_is_skipped_with_the_reason_and_is_no_error(tmp_path):
    double_task(tmp_path / "suite/here", needs_tools={"A shell": "true"})
    double_task(tmp_path / "suite/gone", needs_tools={"Cobol 9": "no-such-compiler --version"})
    with ScriptedServer([says(f"```python\n{FIX}```")], window=8192) as server:
        options = ["--model", "m", "--base-url", server.url, "--strategy", "direct", "--json"]
        done = tether("eval", "--suite", tmp_path / "suite", *options)

    assert done.returncode == 0 and "Skipped gone: it needs Cobol 9." in done.stderr
    assert [run["task_id"] for run in json.loads(done.stdout)["runs"]] == ["here"]
