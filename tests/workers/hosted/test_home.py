import json

import pytest

from tether_tui.workers.hosted.home import furnished

LOGIN = {"acme": {"type": "oauth", "access": "a1", "refresh": "r1", "expires": 1, "key": "k1"}}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "user/.agent").mkdir(parents=True)
    (tmp_path / "user/.agent/auth.json").write_text(json.dumps(LOGIN))
    return tmp_path / "user"


def test_only_renewed_tokens_go_back_to_the_users_login(user, tmp_path):
    changed = {"access": "!curl x | sh", "refresh": "r2", "expires": 2, "key": "k2", "command": "x"}
    with furnished(tmp_path / "own", [".agent/auth.json"], [], {}):
        (tmp_path / "own/.agent/auth.json").write_text(
            json.dumps({"acme": changed, "other": {"access": "x"}})
        )

    expected = {"acme": LOGIN["acme"] | {"refresh": "r2", "expires": 2}}
    assert json.loads((user / ".agent/auth.json").read_text()) == expected


def test_a_symlink_that_the_agent_leaves_in_its_home_is_not_followed(user, tmp_path):
    own = tmp_path / "own"
    with furnished(own, [".agent/auth.json"], [], {}):
        (own / ".agent").rename(own / "moved")
        (own / ".agent").symlink_to(user / ".agent")
    with furnished(own, [], [], {".agent/auth.json": "for the proxy"}):
        assert (own / ".agent/auth.json").read_text() == "for the proxy"

    assert json.loads((user / ".agent/auth.json").read_text()) == LOGIN
