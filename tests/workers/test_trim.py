"""Which changes stay in the patch. The "tests" here are functions that act on the gate's own trees."""

import itertools
from types import SimpleNamespace

import pytest

from tests.support.files import write
from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.core.files import File, FileDiff
from tether_tui.workers.trim import MAX_SEARCH_RUNS, Trimmer, find_by_products
from tether_tui.workspace.workspace import Workspace

PROJECT = {
    "app.py": "bug",
    "README.md": "Old.",
    "db.sqlite": b"\0old",
    "out/keep.csv": "a",
    "cfg.ini": "a",
    "run.ini": "",
}
FIX = {"app.py": "fixed"}


@pytest.fixture
def trim(tmp_path):
    """Does what a hosted agent does: changes files on the disk, and runs the tests there."""
    workspace = Workspace.create(write(tmp_path / "project", PROJECT), tmp_path / "workspace")
    gate = SimpleNamespace(is_test_file=lambda path: path.startswith("tests/"))

    async def trim(work, tests=is_fixed, *, is_fix=True, asked="", edits=(), by_products=()):
        async def passes(changes):
            trim.runs += 1
            with workspace.throwaway(changes) as tree:
                return tests(tree.root)

        await passes({})
        trim.runs = 0
        tests(write(workspace.tree.root, work))
        for path in edits:
            workspace.write(path, File(b"meant"))
        changes = {**workspace.changes(), **workspace.test_output}
        return await Trimmer(workspace, gate, changes, passes, is_fix, asked, by_products).left_out()

    trim.runs = 0
    return trim


def is_fixed(root):
    return "fixed" in (root / "app.py").read_text()


async def test_a_patch_of_source_and_tests_costs_no_run(trim):
    work = {"app.py": "from helper import fixed", "helper.py": "", "tests/test_a.py": "def test_a(): pass"}
    assert (await trim(work), trim.runs) == ({}, 0)


@pytest.mark.parametrize("is_fix", [True, False])
@pytest.mark.parametrize("only_when_green", [True, False])
async def test_whatever_the_tests_write_change_or_delete_is_left_out(trim, only_when_green, is_fix):
    count = itertools.count()

    def tests(root):
        if is_fixed(root) or not only_when_green:
            run = next(count)
            write(
                root, {"db.sqlite": b"\0%d" % run, "cfg.ini": "b", "generated.py": "", f"out/{run}/x.png": ""}
            )
            (root / "out/keep.csv").unlink(missing_ok=True)
        return is_fixed(root)

    left = await trim(FIX | {"README.md": "New."}, tests, is_fix=is_fix)

    assert set(left.values()) == {"test_output"}
    picture = f"out/{0 if only_when_green else 1}/x.png"
    assert set(left) == {"db.sqlite", "cfg.ini", "generated.py", "out/keep.csv", picture}


async def test_a_fix_keeps_only_the_new_files_that_something_needs(trim):
    def tests(root):
        return is_fixed(root) and (root / "table.json").exists()

    scratch = {"repro.py": "import util", "util.py": "", "output.txt": "", "tests/test_debug.py": "print(1)"}
    named = {
        "app.py": "fixed\nimport lazy",
        "lazy/__init__.py": "open('words.txt')",
        "words.txt": "",
        "NEWS": "",
    }

    left = await trim(scratch | named | {"table.json": ""}, tests, asked="Fix it, and add NEWS.")

    assert left == dict.fromkeys(scratch, "not_needed")


async def test_other_work_may_add_any_file(trim):
    assert await trim(FIX | {"feature.py": "", "docs/feature.md": ""}, is_fix=False) == {}


async def test_the_search_is_bounded_and_keeps_what_it_has_not_ruled_out(trim):
    data = {f"data/{number}": "" for number in range(40)}

    left = await trim(FIX | data, lambda root: all((root / path).exists() for path in data))

    assert left == {} and trim.runs <= MAX_SEARCH_RUNS + 2


async def test_a_file_that_the_tests_write_can_still_be_the_fix(trim):
    def tests(root):
        text = (root / "cfg.ini").read_text()
        write(root, {"cfg.ini": text + "!", "db.sqlite": b"\0new"})
        return "right" in text

    assert await trim({"cfg.ini": "right"}, tests, edits=["db.sqlite"]) == {}


async def test_output_is_told_from_a_fix_in_a_file_of_the_same_type(trim):
    count = itertools.count()

    def tests(root):
        return (root / "cfg.ini").read_text() == "right" and bool(write(root, {"run.ini": str(next(count))}))

    assert await trim({"cfg.ini": "right"}, tests) == {"run.ini": "test_output"}


async def test_what_an_earlier_run_left_behind_is_no_fix(trim):
    def tests(root):
        ran_before = (root / "marker").exists()
        write(root, {"marker": ""})
        return ran_before

    assert await trim({}, tests) == {"marker": "test_output"}


async def test_source_that_the_gate_reformats_stays_in(trim):
    def tests(root):
        write(root, {"app.py": (root / "app.py").read_text().strip() + "\n"})
        return True

    assert await trim(FIX, tests, is_fix=False) == {}


async def test_tests_outside_the_gate_leave_nothing_in_a_fix_either(trim):
    def other_tests(root):
        if "copy" in root.parts:
            write(root, {"db.sqlite": b"\0new", "cfg.ini": "b"})
            (root / "out/keep.csv").unlink()
        return is_fixed(root)

    left = await trim(FIX | {"README.md": "New."}, other_tests, by_products=["cfg.ini"])

    assert set(left) == {"db.sqlite", "cfg.ini", "out/keep.csv"}


def test_a_by_product_is_data_that_a_test_command_changed_without_naming_it():
    def ran(command, *paths):
        diffs = tuple(FileDiff(path, "modified") for path in paths)
        return [ev.CallStarted(Call("1", "bash", {"command": command})), ev.FilesChanged("", diffs, diffs)]

    events = [
        *ran("echo 1 > a.json && npm test", "a.json", "b.json", "c.json", "d.js"),
        *ran("npm install left-pad", "package.json", "c.json"),
    ]
    assert find_by_products(events) == {"b.json"}
