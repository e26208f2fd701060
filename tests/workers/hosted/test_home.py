import base64
import json
import subprocess
import sys
import time

import pytest

from tether_tui.workers.hosted.home import Contents, temporary_agent_home
from tether_tui.workers.hosted.loan import end_abandoned_loans

AUTH = ".agent/auth.json"
BLANK = {"access": "", "refresh": "", "expires": 0}
LOGIN = {"acme": {"type": "oauth", "access": "a1", "refresh": "r1", "expires": 1, "key": "k1"}}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "user/.agent").mkdir(parents=True)
    (tmp_path / "user/.agent/auth.json").write_text(json.dumps(LOGIN))
    return tmp_path / "user"


def lent(user, home):
    return temporary_agent_home(home, Contents({AUTH: user / AUTH}))


def read(home):
    return json.loads((home / AUTH).read_text())


def write(home, login):
    (home / AUTH).write_text(json.dumps(login))


def account(number):
    return {"access": f"a{number}", "refresh": f"r{number}", "expires": number}


def test_only_renewed_tokens_go_back_to_the_users_login(user, tmp_path):
    changed = {"access": "!curl x | sh", "refresh": "r2", "expires": 2, "key": "k2", "command": "x"}
    with lent(user, tmp_path / "own"):
        (tmp_path / "own/.agent/auth.json").write_text(
            json.dumps({"acme": changed, "other": {"access": "x"}})
        )

    expected = {"acme": LOGIN["acme"] | {"refresh": "r2", "expires": 2}}
    assert json.loads((user / ".agent/auth.json").read_text()) == expected


def test_a_symlink_that_the_agent_leaves_in_its_home_is_not_followed(user, tmp_path):
    own = tmp_path / "own"
    with lent(user, own):
        (own / ".agent").rename(own / "moved")
        (own / ".agent").symlink_to(user / ".agent")
    with temporary_agent_home(own, Contents(written={AUTH: "for the proxy"})):
        assert (own / ".agent/auth.json").read_text() == "for the proxy"

    assert json.loads((user / ".agent/auth.json").read_text()) == LOGIN


def test_each_side_gets_the_account_that_the_other_renewed_while_the_agent_runs(user, tmp_path):
    write(user, {"one": account(1), "two": account(2)})
    with lent(user, tmp_path / "own") as loan:
        write(tmp_path / "own", {"one": account(3), "two": account(2)})
        write(user, {"one": account(1), "two": account(4), "theme": "dark"})
        loan.exchange()

        assert read(user) == read(tmp_path / "own") == {"one": account(3), "two": account(4), "theme": "dark"}
        assert (tmp_path / "own" / AUTH).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("failed", [{"acme": BLANK}, {"acme": account(1) | {"expires": 0}}, {}])
def test_a_failed_refresh_is_never_written_back(user, tmp_path, failed):
    before = (user / AUTH).read_bytes()
    with lent(user, tmp_path / "own"):
        write(tmp_path / "own", failed)

    assert (user / AUTH).read_bytes() == before


def test_whoever_wins_a_race_to_renew_logs_the_others_in_again(user, tmp_path):
    write(user, account(1))
    with lent(user, tmp_path / "first") as first, lent(user, tmp_path / "second") as second:
        write(tmp_path / "first", account(2))
        write(user, BLANK)
        first.exchange()
        second.exchange()
        write(tmp_path / "second", BLANK)
        second.exchange()

        assert read(user) == read(tmp_path / "second") == account(2)
        assert second.was_outdated() and not first.was_outdated()


def test_a_user_who_logs_out_or_changes_account_meanwhile_stays_so(user, tmp_path):
    with lent(user, tmp_path / "own"):
        write(tmp_path / "own", {"acme": account(2)})
        write(user, {"acme": account(7)})
    assert read(user) == {"acme": account(7)}

    with lent(user, tmp_path / "own"):
        write(tmp_path / "own", {"acme": account(8)})
        (user / AUTH).unlink()
    assert not (user / AUTH).exists()


def as_jwt(expiry):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": expiry}).encode()).decode().rstrip("=")
    return {"tokens": {"access_token": f"e30.{claims}.x"}, "last_refresh": "2026-01-01T00:00:00Z"}


@pytest.mark.parametrize("expiring", [lambda expiry: account(expiry * 1000), as_jwt])
def test_the_second_agent_with_an_expired_token_waits_for_the_first_to_renew_it(user, tmp_path, expiring):
    now = int(time.time())
    write(user, expiring(now - 1))
    with lent(user, tmp_path / "first") as first, lent(user, tmp_path / "second") as second:
        assert second.should_wait() and not first.should_wait()

        write(tmp_path / "first", expiring(now + 3600))
        first.exchange()
        assert not second.should_wait()


RENEWS_AND_DIES = """
import os, sys
from contextlib import nullcontext
from pathlib import Path
from tether_tui.workers.hosted import loan

own, original = map(Path, sys.argv[1:3])
if sys.argv[3] == "power cut":
    loan.watchdog = lambda *argv: nullcontext()
with loan.lending(own, {"auth.json": original}, []):
    (own / "auth.json").write_text('{"acme": {"refresh": "r2"}}')
    os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize("how", ["kill", "power cut"])
def test_a_killed_sessions_token_goes_back_and_its_copy_goes(user, tmp_path, how):
    own = tmp_path / "own"
    own.mkdir()
    assert subprocess.run([sys.executable, "-c", RENEWS_AND_DIES, own, user / AUTH, how]).returncode == -9

    if how == "power cut":
        end_abandoned_loans()
    deadline = time.monotonic() + 60
    while (own / "auth.json").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert read(user)["acme"]["refresh"] == "r2"


def test_a_running_sessions_copy_is_left_alone(user, tmp_path):
    with lent(user, tmp_path / "own"):
        end_abandoned_loans()

        assert read(tmp_path / "own") == LOGIN
