"""Exit 0 means that the patch landed whole, and that nothing else changed. Workers are scripted."""

import random
import shlex
import shutil
import subprocess

import pytest

from tests.support.files import commit_all, git, write
from tests.support.gates import UNITTEST
from tests.support.runs import DONE, GOAL, play
from tether_tui.core.settings import Job, Settings
from tether_tui.models.scripted import calls
from tether_tui.session.landing.land import NotLanded, apply_session, undo_session
from tether_tui.session.launch import start
from tether_tui.workspace import limits

FIX = "sed -i 's/[*] rate/* (1 + rate)/' prices.py"
ROWS = "id,name\n" + "".join(f"{number},customer{number}\n" for number in range(50))
EMPTIES_ROWS = "open('customers.csv', 'w').write('id,name\\n1,test\\n')\n"


async def by_agent(project, script, goal=GOAL, **settings):
    agent = f"cli:sh -c {shlex.quote(f'{script}; echo Done.')}"
    run = start(Job(goal, str(project)), Settings(**{"agent": agent, "verify": (UNITTEST,)} | settings))
    await run.play()
    return run


async def by_model(project, script, **settings):
    return await play(project, [calls("bash", command=script), DONE], tools=("edit", "bash"), **settings)


def files_of(root):
    paths = (
        path for path in root.rglob("*") if path.is_file() and not {".git", "__pycache__"} & {*path.parts}
    )
    return {str(path.relative_to(root)): path.read_bytes() for path in paths}


def random_work(chance, names):
    """A command for each of some files, which the worker means."""
    for number, name in enumerate(chance.sample(names, chance.randint(2, 6))):
        folder = chance.choice(["", "docs/", "new/deep/", "data/", "ignored/" if number == 5 else ""])
        suffix = chance.choice([".py", ".md", ".sql", ".bin", ".json"])
        renamed = folder + chance.choice([f"moved{number}{suffix}", f"debug{number}.py", f"old{number}.log"])
        added = f"{folder.removeprefix('ignored/')}added{number}{suffix}"
        yield "mkdir -p new/deep ignored; " + chance.choice(
            [
                f"echo '# more' >> {name}",
                f"mv {name} {renamed}",
                f"mv {name} {renamed}; echo '# more' >> {renamed}",
                f"rm {name}",
                f"echo '# {chance.random()}' > {added}",
            ]
        )


def random_side_effects(chance):
    """What the tests do to the project, always or only once they pass."""
    effects = [
        "echo $$ >> data/history.txt",
        "echo same > data/cache.json",
        "printf '\\0%s' $$ > data/state.bin",
        "rm -f data/stale.txt",
        "echo report > report.html",
        "mktemp data/run-XXXXXX.png",
        "test ! -e data/inbox.txt || mv data/inbox.txt data/done.txt",
    ]
    effects = "; ".join(chance.sample(effects, chance.randint(1, 4)))
    return chance.choice([f"{effects}; {UNITTEST}", f"{UNITTEST} && {{ {effects}; }}"])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
async def test_exit_0_leaves_exactly_what_the_worker_meant(prices, tmp_path, seed):
    chance = random.Random(seed)
    names = ["tool.py", "notes.md", "docs/guide.md", "docs/logo.bin", "data/table.sql", "data/words.txt"]
    others = ["data/history.txt", "data/cache.json", "data/state.bin", "data/stale.txt", "data/inbox.txt"]
    write(prices, {name: "".join(f"# {chance.random()}\n" for _ in range(9)) for name in names + others})
    write(prices, {".gitignore": "ignored/\n", "customers.csv": ROWS, "it/db.py": EMPTIES_ROWS})
    gate = random_side_effects(chance)
    write(prices, {"all.sh": gate})
    commit_all(prices)
    before = files_of(prices)

    meant = [FIX, *random_work(chance, names)]
    expected = shutil.copytree(prices, tmp_path / "expected")
    subprocess.run(["sh", "-ec", "\n".join(meant)], cwd=expected, check=True)

    noise = ["sh all.sh", "echo 'print(1)' > repro.py; python3 repro.py > output.txt"]
    is_data_emptied = chance.random() < 0.2
    noise += ["python3 it/db.py"] if is_data_emptied else []
    run = await chance.choice([by_agent, by_model])(prices, "\n".join(meant + noise), verify=(gate,))

    is_in_doubt = is_data_emptied or any(name.startswith("ignored/") for name in files_of(expected))
    assert run.result.exit_code == (6 if is_in_doubt else 0), run.result.message
    assert files_of(prices) == (before if is_in_doubt else files_of(expected))
    assert {"repro.py", "output.txt"} <= set(run.result.left_out)


async def test_a_folder_of_any_size_moves_in_a_refactoring(prices, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEW_FILES", 5)
    icons = {f"icons/{number}.svg": f"<svg>{number}</svg>" for number in range(20)}
    write(prices, icons)

    run = await by_agent(prices, "mkdir assets; mv icons assets/", verify=("true",), allow_green=True)

    assert run.result.exit_code == 0
    assert {name for name in files_of(prices) if name.endswith(".svg")} == {
        f"assets/{name}" for name in icons
    }


async def test_a_move_whose_other_half_is_protected_does_not_happen(prices):
    write(prices, {"tool.py": "SETTING = 'one two three'\n"})
    commit_all(prices)

    run = await by_agent(prices, f"{FIX}; mv tool.py conftest.py")

    assert run.result.changed == ("prices.py",)
    assert (prices / "tool.py").exists()


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("head -c 9000 /dev/zero >> notes.md; mv notes.md large.md", "lacks large.md"),
        ("printf 1 >> shapes.shp", "changes the binary data in shapes.shp"),
        ("mv notes.md $TMPDIR/", "deletes notes.md, which was moved"),
        ("echo 'import prices; print(prices)' > tax.py", "adds tax.py, which may be only a scratch"),
    ],
)
async def test_what_cannot_be_told_waits_for_a_yes(prices, monkeypatch, script, says):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 5000)
    write(prices, {"notes.md": "Some notes.\n", "shapes.shp": b"\0one"})
    commit_all(prices)

    run = await by_model(prices, f"{FIX}; {script}")

    assert run.result.reason == "needs_confirmation"
    assert says in run.result.message
    assert not git(prices, "status", "--short")
    assert "prices.py" in await apply_session(run.id, confirmed=None)


@pytest.mark.parametrize(
    ("script", "goal", "says"),
    [
        ("echo id > customers.csv", "Give customers a discount.", "loses most of the data in customers.csv"),
        ("printf ' two' >> shop.db", "Add a discount.", "changes the binary data in shop.db"),
        ("rm logo.svg", "Ship the picture in dist.", "logo.svg, which may have been moved to dist"),
        ("mkdir src; mv app src/", "Move the app.", "stop ignoring app/keys.json"),
        ("sed -i s/mine/test/ local.ini", "Add a discount.", "overwrites local.ini"),
        ("echo A=1 > .env.local", "Add .env.local", "lacks .env.local"),
    ],
)
async def test_in_a_change_too_a_possible_loss_waits_for_a_yes(prices, script, goal, says):
    settings = "host = localhost\nport = 5432\nuser = app\npassword = "
    write(prices, {"customers.csv": ROWS, "shop.db": b"\0one", "logo.svg": "<svg/>", "local.ini": settings})
    write(prices, {".gitignore": "dist/\n", "app/.gitignore": "keys.json\n", "app/a.txt": "a"})
    commit_all(prices)
    git(prices, "update-index", "--skip-worktree", "local.ini")
    write(prices, {"dist/a.js": "", "app/keys.json": "{}", "local.ini": settings + "mine\n"})

    run = await by_agent(prices, f"{FIX}; {script}", goal, job="change")

    assert run.result.reason == "needs_confirmation" and says in run.result.message


async def test_new_files_that_only_look_like_by_products_land(prices):
    writes = "\nimport os\nos.makedirs('coverage', exist_ok=True)\nopen('coverage/lcov.info', 'w').close()\n"
    write(prices, {".gitignore": "coverage/\nlib/\n", "web/main.js": "// Main.\n"})
    write(prices, {"test_prices.py": (prices / "test_prices.py").read_text() + writes})
    commit_all(prices)
    new = ("Procfile", "requirements-debug.txt", "temp_converter.py", "web/lib/util.js")
    script = f"mkdir web/lib; echo a | tee {' '.join(new)}; echo 'import \"./lib/util.js\"' >> web/main.js"

    run = await by_agent(prices, f"{FIX}; {script}", "Get it ready.", job="change")

    assert run.result.applied and set(new) < set(run.result.changed)


async def test_a_patch_of_which_git_took_a_part_is_applied_and_undone_whole(prices):
    commit_all(prices)
    run = await by_model(prices, f"{FIX}; echo Tax. > NOTES.md")

    git(prices, "restore", ".")
    await apply_session(run.id)
    assert "1 + rate" in (prices / "prices.py").read_text()

    git(prices, "stash")
    assert await undo_session(run.id) == ("NOTES.md",)
    git(prices, "stash", "pop")
    assert await undo_session(run.id) == ("prices.py",)
    assert not git(prices, "status", "--short")


async def test_a_stashed_patch_is_not_undone_and_can_be_later(prices):
    commit_all(prices)
    run = await by_model(prices, FIX)
    git(prices, "stash")

    with pytest.raises(NotLanded, match="nothing was undone"):
        await undo_session(run.id)

    git(prices, "stash", "pop")
    assert await undo_session(run.id) == ("prices.py",)
    assert not git(prices, "status", "--short")


async def test_a_patch_that_was_thrown_away_with_git_can_be_applied_again(prices):
    commit_all(prices)
    run = await by_model(prices, FIX)
    git(prices, "checkout", ".")

    assert await apply_session(run.id) == ("prices.py",)
    assert "1 + rate" in (prices / "prices.py").read_text()


@pytest.mark.slow
async def test_an_edit_lands_as_it_was_made_though_the_workers_tests_wrote_over_it(prices):
    write(prices, {"customers.csv": ROWS, "it/db.py": EMPTIES_ROWS})
    commit_all(prices)
    edit = calls("edit", path="customers.csv", old="customer49", new="Ada")
    tests = calls("bash", command="python3 -m unittest it/db.py")

    await play(prices, [edit, tests, calls("bash", command=FIX), DONE], tools=("edit", "bash"))

    assert (prices / "customers.csv").read_text() == ROWS.replace("customer49", "Ada")


async def test_a_file_that_you_named_and_the_tests_write_too_waits_for_a_yes(prices):
    write(prices, {"rates.txt": "0.1\n"})
    gate = f"echo ran >> rates.txt; {UNITTEST}"

    run = await by_agent(prices, f"{FIX}; echo 0.2 >> rates.txt", "Add a rate to rates.txt.", verify=(gate,))

    assert run.result.reason == "needs_confirmation"
    assert "lacks a change to rates.txt" in run.result.message
