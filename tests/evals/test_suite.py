import codecs
import json

import pytest

from tests.support.evals import ROW, double_task
from tests.support.files import write
from tether_tui.core.errors import TetherError
from tether_tui.evals.suite import load_suite


def ids(suite):
    return [task.id for task in suite.tasks]


def rows(*numbers):
    return [json.dumps(ROW | {"task_id": f"Python/{number}"}) for number in numbers]


def test_every_task_is_taken_unless_there_is_a_limit():
    whole, first = load_suite("workshop"), load_suite("Workshop", limit=2)
    assert (len(whole.tasks), whole.left_out) == (13, 0)
    assert (ids(first), first.left_out) == (["prices", "invoice"], 11)


@pytest.mark.parametrize(
    ("only", "chosen"),
    [
        (["cache,PRICES"], ["cache", "prices"]),
        (["2-3", "3"], ["invoice", "bookings"]),
        (["04-pages"], ["pages"]),
        (["s*"], ["settings", "statements", "schedule"]),
    ],
)
def test_tasks_are_chosen_by_id_number_folder_or_glob(only, chosen):
    assert ids(load_suite("workshop", only=only)) == chosen


def test_a_choice_that_matches_nothing_is_refused():
    with pytest.raises(TetherError, match="--only 99 matches no task"):
        load_suite("workshop", only=["1,99"])


def test_a_broken_task_is_named_and_the_rest_are_kept(tmp_path):
    double_task(tmp_path / "a", {"task.json": "{oops"})
    double_task(tmp_path / "b")
    write(tmp_path, {"c/task.json": "{}", "notes/plan.md": "", "README.md": ""})
    suite = load_suite(str(tmp_path))
    assert ids(suite) == ["b"]
    assert [(broken.task_id, "not valid JSON" in broken.problem) for broken in suite.broken] == [
        ("a", True),
        ("c", False),
    ]


def test_tasks_that_share_an_id_are_told_apart(tmp_path):
    for name in ("first", "copy"):
        double_task(tmp_path / name, task_id="same")
    assert ids(load_suite(str(tmp_path))) == ["same (copy)", "same (first)"]


def test_one_task_folder_is_a_suite(tmp_path):
    assert ids(load_suite(str(double_task(tmp_path / "mine")))) == ["mine"]


def test_rows_keep_their_numbers_and_a_bad_one_is_named_by_its_line(tmp_path):
    lines = [*rows(0), "", '{"task_id": "Python/1"}', "# A comment.", *rows(2)]
    path = tmp_path / "rows.jsonl"
    path.write_bytes(codecs.BOM_UTF8 + "\r\n".join(lines).encode())
    suite = load_suite(str(path))
    assert ids(suite) == ["Python/0", "Python/2"]
    assert suite.broken[0].problem.startswith("Line 3 of")
    assert ids(load_suite(str(path), only=["2"])) == ["Python/2"]


def test_rows_may_be_saved_as_one_array(tmp_path):
    path = write(tmp_path, {"rows.json": json.dumps([ROW, ROW | {"entry_point": "triple"}], indent=2)})
    suite = load_suite(str(path / "rows.json"))
    assert ids(suite) == ["Python/0 (0)"]
    assert "does not define its entry_point, triple" in suite.broken[0].problem


def test_a_rows_id_cannot_choose_where_it_is_laid_out(tmp_path, home):
    path = write(tmp_path, {"rows.jsonl": json.dumps(ROW | {"task_id": "../../up"})}) / "rows.jsonl"
    assert load_suite(str(path)).tasks[0].folder.parent == home.resolve() / "tasks"


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("nothing", "no suite called"),
        ("empty.jsonl", "is empty"),
        ("a.csv", "not valid JSON"),
        (".", "no task"),
    ],
)
def test_what_is_not_a_suite_is_refused(tmp_path, monkeypatch, name, complaint):
    monkeypatch.chdir(write(tmp_path, {"empty.jsonl": "\n", "a.csv": "a,b\n"}))
    with pytest.raises(TetherError, match=complaint):
        load_suite(name)
