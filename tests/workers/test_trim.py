"""Which changes stay in the patch. The "tests" here are functions that act on the gate's own trees."""

import itertools

import pytest

from tests.support.files import write
from tether_tui.core.files import File
from tether_tui.core.gate import GateResult
from tether_tui.workers.commands import Commands
from tether_tui.workers.trim import Trimmer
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

    async def trim(
        work, tests=is_fixed, *, is_fix=True, asked="", edits=(), failure="", is_slow=False, **seen
    ):
        results = {}

        async def trial(changes):
            key = workspace.save(changes)
            if key not in results:
                trim.runs += 1
                with workspace.throwaway(changes) as tree:
                    results[key] = GateResult("green" if tests(tree.root) else "red", (), failure)
            return results[key]

        await trial({})
        trim.runs = 0
        root = write(workspace.tree.root, {path: text for path, text in work.items() if text is not None})
        for path in work.keys() - {path for path, text in work.items() if text is not None}:
            (root / path).unlink()
        tests(root)
        for path in edits:
            workspace.write(path, File(b"meant"))

        changes = {**workspace.changes(), **workspace.test_output}
        trimmer = Trimmer(workspace, changes, Commands(**seen), asked, is_fix=is_fix)
        left = await trimmer.left_out(trial, lambda path: not is_slow)
        await trial({path: file for path, file in changes.items() if path not in left})  # The verdict
        return left

    trim.runs = 0
    return trim


def is_fixed(root):
    return "fixed" in (root / "app.py").read_text()


async def test_what_the_gate_does_not_need_stays_in_and_costs_no_run_but_the_verdicts(trim):
    source = {"helper.py": "", "pkg/debug.py": "", "tests/test_a.py": "def test_a(): pass"}
    others = {
        "README.md": "New.",
        "db.sqlite": b"\0new",
        "migrations/002.sql": "",
        "NEWS": "",
        "cfg.ini": None,
    }

    assert await trim(FIX | source | others | {"repro.py": ""}, is_slow=True) == {"repro.py": "scratch"}
    assert trim.runs == 1


async def test_a_file_that_moves_to_a_scratch_name_is_not_scratch(trim):
    assert await trim(FIX | {"README.md": None, "scratch/README.md": "Old."}) == {}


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


async def test_scratch_is_left_out_unless_something_needs_it(trim):
    def tests(root):
        return is_fixed(root) and (root / "results.txt").exists()

    scratch = {"repro.py": "print(1)", "repro.json": "", "output.txt": "", "tests/test_debug.py": "print(1)"}
    named = {
        "app.py": "fixed\nimport debug",
        "debug.py": "open('out.txt')",
        "out.txt": "",
        "try_it.py": "",
        "README.md": "Now use the output as you like.",
    }

    left = await trim(
        scratch | named | {"results.txt": ""},
        tests,
        asked="Fix it, and add try_it.py.",
        failure="No results.txt",
    )

    assert left == dict.fromkeys(scratch, "scratch")


async def test_other_work_may_add_any_file(trim):
    assert await trim(FIX | {"feature.py": "", "docs/feature.md": ""}, is_fix=False) == {}


@pytest.mark.parametrize("is_fix", [True, False])
async def test_a_script_that_was_only_run_is_scratch_beside_a_fix(trim, is_fix):
    work = {"look.py": "", "seen.csv": "", "scripts/backfill.py": "", "data/made.csv": ""}
    made = {"seen.csv": {"look.py"}, "data/made.csv": {"look.py"}}

    left = await trim(FIX | work, is_fix=is_fix, scripts={"look.py", "backfill.py"}, made_by_scripts=made)

    assert set(left) == ({"look.py", "seen.csv"} if is_fix else set())


@pytest.mark.parametrize("ending", ["", "\n"])
async def test_data_that_the_gate_only_formats_stays_in(trim, ending):
    def tests(root):
        write(root, {"README.md": (root / "README.md").read_text().strip() + ending})
        return is_fixed(root)

    assert await trim(FIX | {"README.md": "New."}, tests) == {}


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

    left = await trim(
        FIX | {"README.md": "New."}, other_tests, made_by_tests={"db.sqlite", "cfg.ini", "out/keep.csv"}
    )

    assert set(left) == {"db.sqlite", "cfg.ini", "out/keep.csv"}
