import subprocess

from tests.support import stories
from tests.support.cli import TETHER, tether
from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.sessions.journal import Journal
from tether_tui.sessions.store import create_session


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
