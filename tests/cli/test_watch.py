import subprocess

from click.testing import CliRunner

from tests.support import stories
from tests.support.cli import TETHER, tether
from tests.support.sessions import fixed, save
from tether_tui.cli.main import cli
from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.session.journal import Journal
from tether_tui.session.store import create_session


def test_with_nothing_running_it_says_what_to_do():
    done = tether("watch")
    assert done.returncode == 2 and "No session is running" in done.stderr


def test_piped_it_prints_the_past_then_follows_to_the_end():
    id = create_session()
    journal = Journal(id)
    journal.inherit(stories.under_way(id=id).events)
    journal.emit(ev.Noted("Up to here."))
    with subprocess.Popen([*TETHER, "watch"], stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert any("Up to here." in line for line in watcher.stdout)
            journal.emit(ev.Noted("And then this."))
            journal.emit(ev.SessionEnded(Verdict("gave_up")))
        finally:
            journal.close()
        rest = watcher.stdout.read()
    assert watcher.returncode == 0 and "And then this." in rest and "gave_up" in rest


def test_the_summary_knows_of_a_patch_that_was_applied_on_the_screen(monkeypatch):
    def show_live(feed, owned):
        save([*fixed(), ev.PatchApplied(step=2)])
        return feed

    monkeypatch.setattr("tether_tui.cli.watch.on_terminal", lambda: True)
    monkeypatch.setattr("tether_tui.ui.launch.show_live", show_live)

    assert "patch     applied" in CliRunner().invoke(cli, ["watch", save(fixed())]).stdout
