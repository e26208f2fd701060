"""`list`, `read`, `diff` and `export`, and the completion of ids."""

import json
import shutil

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

from tests.support.cli import tether
from tests.support.files import git, write
from tests.support.sessions import STARTED, edit, ending, fixed, opening, save, stamped
from tether_tui.cli.main import cli
from tether_tui.core import events as ev
from tether_tui.core.files import File
from tether_tui.core.gate import Contract
from tether_tui.patch.diff import diff_file
from tether_tui.session import store
from tether_tui.workspace.workspace import Workspace


def run(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def test_list_shows_one_printable_line_for_each_session():
    save(fixed("older2", started=STARTED - 1))
    save(opening("newer3", goal="Two\nlines \x1b[31mred {0}"))
    heading, newer, older = run("list").stdout.splitlines()
    assert heading.split() == ["ID", "STATUS", "REASON", "MODEL", "STEPS", "AGE", "GOAL"]
    assert newer.startswith("newer3  interrupted") and newer.endswith("Two lines red {0}")
    assert older.split()[:5] == ["older2", "completed", "verified", "ollama/small", "2"]
    assert len(run("list", "-n", "1").stdout.splitlines()) == 2


def test_list_says_what_a_session_waits_for_and_which_change_the_same_files():
    asking = [ev.QuestionAsked("Which\n\x1b[2Jrate?"), ev.ActivityChanged("waiting")]
    save(fixed("ready2", started=STARTED - 1))
    with store.locked(save(stamped([*opening("asks22"), *edit(), *asking]))):
        _, row, question, overlap, *_ = run("list").stdout.splitlines()

    assert row.split()[:3] == ["asks22", "running", "waiting"]
    assert question.strip() == "? question: Which rate?"
    assert overlap.strip() == "⇄ prices.py: also changed by ready2"


def test_list_searches_before_it_limits_and_shows_what_it_found():
    save(fixed("older2", started=STARTED - 1))
    save(opening("newer3"))
    _, row, excerpt = run("list", "--search", "MULTIPLIED", "-n", "1").stdout.splitlines()

    assert row.startswith("older2") and excerpt.strip() == "/ The rate is multiplied, not added."
    assert json.loads(run("list", "--search", "zebra", "--json").stdout) == []
    assert "No session's goal" in run("list", "--search", "zebra").stdout


def test_list_as_json_has_the_contracts_fields_and_is_empty_with_no_sessions():
    assert json.loads(run("list", "--json").stdout) == []
    id = save(fixed())
    [row] = json.loads(tether("list", "--json").stdout)
    expected = {"id": id, "status": "completed", "reason": "verified", "model": "ollama/small", "steps": 2}
    expected |= {"prompt_tokens": 200, "completion_tokens": 40, "seconds": 4.0, "changed": ["prices.py"]}
    assert (
        row.items() >= (expected | {"applied": False, "log": str(store.log_path(id)), "findings": []}).items()
    )


def test_read_ends_with_the_summary_and_steps_adds_the_detail():
    save(fixed())
    brief, full = run("read", "last").stdout, run("read", "k3", "--steps").stdout
    assert "> bash cat prices.py" in brief and "Session k3v9x2 completed (verified)" in brief
    assert "@@ -1,2 +1,2 @@" in full and "@@" not in brief


def test_a_file_that_is_no_trace_is_one_line_and_exit_2(tmp_path):
    done = tether("read", write(tmp_path, {"notes.txt": "Buy milk."}) / "notes.txt")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_export_carries_an_evals_scores():
    write(store.session_folder(save(fixed())), {"scores.json": '{"repair": 4}'})
    assert json.loads(run("export", "last", "--format", "ATIF").stdout)["extra"]["scores"] == {"repair": 4}


def test_an_exported_log_reads_the_same_without_its_session(tmp_path):
    id = save(fixed())
    before = run("read", id).stdout
    (tmp_path / "shared.jsonl").write_bytes(run("export", id, "--format", "jsonl").stdout_bytes)
    store.delete_session(id)
    # No command is suggested for it, since none would find the session.
    assert run("read", str(tmp_path / "shared.jsonl")).stdout == before.partition("  next ")[0] != before


def test_ids_are_completed_and_so_are_files_where_a_file_will_do():
    save(fixed())
    completer = ShellComplete(cli, {}, "tether", "_TETHER_COMPLETE")
    assert [item.value for item in completer.get_completions(["abort"], "")] == ["last", "k3v9x2"]
    assert [item.type for item in completer.get_completions(["read"], "./tr")] == ["file"]


TEXT_CHANGES = {"a.py": File(b"one\n3"), 'new "café".py': File(b"new\n"), "gone.py": None}


def session_that_changed(project, changes):
    write(project, {"a.py": "one\ntwo\n", "gone.py": "bye\n", "dos.txt": b"caf\xe9\r\n"})
    store.session_folder("k3v9x2").mkdir(parents=True)
    workspace = Workspace.create(project, store.workspace_folder("k3v9x2"))
    diffs = tuple(diff_file(path, workspace.original(path), file) for path, file in changes.items())
    return save(stamped([*opening(), ev.FilesChanged(workspace.save(changes), diffs, diffs), *ending()]))


def assert_applies(patch, project, changes):
    (project.parent / "out.patch").write_bytes(patch)
    git(project, "apply", "../out.patch")
    for path, file in changes.items():
        assert (project / path).read_bytes() == file.data if file else not (project / path).exists()


def test_diff_gives_git_the_exact_bytes(tmp_path):
    changes = TEXT_CHANGES | {"dos.txt": File(b"th\xe9\r\n"), "blob": File(b"\0\1\2")}
    id = session_that_changed(tmp_path / "project", changes)
    assert_applies(run("diff", id).stdout_bytes, tmp_path / "project", changes)


def test_diff_falls_back_on_the_log_and_names_what_that_lacks(tmp_path):
    id = session_that_changed(tmp_path / "project", TEXT_CHANGES | {"blob": File(b"\0\1\2")})
    shutil.rmtree(store.workspace_folder(id))
    result = run("diff", id)
    assert_applies(result.stdout_bytes, tmp_path / "project", TEXT_CHANGES)
    assert "blob (binary)" in result.stderr


@pytest.mark.parametrize(("options", "patch"), [((), "the fix\n"), (("--tests",), "the tests\n")])
def test_the_fix_and_the_test_edits_are_separate_patches(options, patch):
    write(store.session_folder(save(fixed())), {"fix.patch": "the fix\n", "tests.patch": "the tests\n"})
    assert run("diff", "last", *options).stdout == patch


def test_test_edits_alone_are_not_taken_for_a_fix():
    write(store.session_folder(save(fixed())), {"tests.patch": "the tests\n"})
    assert run("diff", "last").stdout == ""


def test_the_frozen_test_is_in_the_log_too():
    diffs = (diff_file("test_tax.py", None, File(b"assert True\n")),)
    save([*opening(), ev.CheckFrozen(Contract(()), "s", diffs)])
    assert "+++ b/test_tax.py\n" in run("diff", "last", "--tests").stdout
    fix = run("diff", "last")
    assert (fix.stdout, fix.stderr) == ("", "The session has no patch.\n")
