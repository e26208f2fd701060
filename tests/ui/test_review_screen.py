"""Reviewing, committing and exporting, on the real runner, sandbox, gate and git. The model is scripted."""

import subprocess

import pytest

from tests.support import stories
from tests.support.runs import DONE, FIX, begin
from tests.support.screens import showing, text_on, until
from tether_tui.core import events as ev
from tether_tui.models.scripted import calls
from tether_tui.ui.screens.live import LiveScreen

NOTES = "".join(f"note {number}\n" for number in range(30))


def git(project, *arguments):
    return subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def project(prices):
    (prices / "notes.txt").write_text(NOTES)
    git(prices, "init")
    git(prices, "config", "user.name", "A")
    git(prices, "config", "user.email", "a@example.com")
    git(prices, "add", ".")
    git(prices, "commit", "-m", "Start")
    return prices


@pytest.mark.slow
async def test_a_red_part_is_refused_and_a_green_part_is_committed(project):
    notes = [calls("edit", path="notes.txt", old=f"note {n}\n", new=f"edited {n}\n") for n in (12, 28)]
    run = begin(project, [*notes, FIX, DONE], attended=True)
    async with showing(lambda: LiveScreen(run), (80, 24), notifications=True) as pilot:
        await until(pilot, "^d Review")
        await pilot.press("ctrl+d", "right", "space", "f5")
        await until(pilot, lambda: any(each.severity == "error" for each in pilot.app._notifications))
        assert "(1 + rate)" in (project / "prices.py").read_text()
        await pilot.press("space", "left", "n", "f7")
        await until(pilot, "Cancel (esc)")
        await pilot.press("m", "enter")
        await until(pilot, "committed as")
    assert (project / "notes.txt").read_text() == NOTES.replace("note 28", "edited 28")
    assert git(project, "log", "-1", "--format=%s", "--name-only").split() == ["m", "notes.txt", "prices.py"]
    assert git(project, "status", "--porcelain", "--untracked-files=no") == ""


@pytest.mark.slow
async def test_a_file_that_git_lacks_is_deleted_only_after_a_yes(project):
    (project / "mine.py").write_text("ONLY_HERE = 1\n")
    run = begin(project, [calls("bash", command="rm mine.py"), FIX, DONE], attended=True)
    async with showing(lambda: LiveScreen(run), (80, 24)) as pilot:
        await until(pilot, "Apply anyway (y)")
        await pilot.press("escape", "f5")
        await until(pilot, "Apply anyway (y)")
        assert (project / "mine.py").exists()
        await pilot.press("y")
        await until(pilot, "patch applied")
    assert not (project / "mine.py").exists()


async def test_comments_go_back_as_a_follow_up_and_leaving_without_them_asks(monkeypatch):
    nudges = []
    monkeypatch.setattr(
        "tether_tui.session.launch.resume", lambda *_, nudge, **__: nudges.append(nudge) or stories.Story()
    )
    async with showing(lambda: LiveScreen(stories.two_files(applied=False)), (80, 24)) as pilot:
        await until(pilot, "^d Review")
        await pilot.press("ctrl+d", "c", "x", "enter", "escape")
        await until(pilot, "Not yet applied or sent: 1 comment.")
        await pilot.press("escape", "s")
        await until(pilot, lambda: nudges)
    assert "prices.py, line 3: x\n-    return sum(prices) * rate" in nudges[0]


async def test_a_tall_hunk_is_scrolled_through_before_the_cursor_leaves_it():
    tall = (stories.diff("", stories.LONG, "a.py"),)
    story = stories.under_way().add(ev.FilesChanged("s", tall, tall)).end("verified")
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        await until(pilot, "^d Review")
        await pilot.press("ctrl+d", "down", "down")
        assert "line_30" in text_on(pilot.app) and "1 of 2" in text_on(pilot.app)
        await pilot.press("down", "down")
        assert "▸ prices.py" in text_on(pilot.app)
        await pilot.press("home", "n")
        assert pilot.app.screen.review.dropped == {"a.py": {0}}


async def test_an_export_takes_its_format_from_the_name_and_overwrites_only_after_a_yes(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "tether-k3v9x2.html"
    page.write_text("Mine.")
    async with showing(lambda: LiveScreen(stories.verified()), (80, 24)) as pilot:
        await until(pilot, "Export")
        await pilot.press("ctrl+e", "backspace", "backspace", *"html", "enter")
        await until(pilot, "Overwrite (y)")
        assert page.read_text() == "Mine."
        await pilot.press("y")
        await until(pilot, lambda: isinstance(pilot.app.screen, LiveScreen))
    assert page.read_text().lower().startswith("<!doctype html") and "test_prices.py" in page.read_text()
