import json

from tests.cli.test_hook import invoke
from tether_tui.cli.hooks.answer import Answer


def test_a_value_reaches_the_gate_and_never_the_projects_settings(tmp_path, home, monkeypatch):
    seen = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "tether_tui.cli.hooks.answer.on_stop", lambda _, flags: seen.append(flags) or Answer()
    )

    invoke("install", "claude", "--verify", "true", "--env", "API_TOKEN=canary88", "--env", "CI=")
    settings = (tmp_path / ".claude/settings.local.json").read_text()
    assert "canary88" not in settings
    assert "--env API_TOKEN --env CI=" in settings

    payload = json.dumps({"cwd": str(tmp_path / "src")})
    invoke("stop", "--for", "claude", "--env", "API_TOKEN", "--env", "CI=", input=payload)
    assert seen[0]["env"] == ("API_TOKEN=canary88", "CI=")

    invoke("uninstall", "claude")
    assert not list((home / "hook-variables").iterdir())
