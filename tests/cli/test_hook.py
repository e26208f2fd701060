import json
import subprocess
import tomllib

import pytest
from click.testing import CliRunner

from tests.support.gates import UNITTEST
from tether_tui.cli.hook import command
from tether_tui.core.errors import TetherError

TESTS = """import unittest
from shop import double, half

class Shop(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(4), 8)

    def test_half(self):
        self.assertEqual(half(4), 2)
"""
SHOP = "def double(n):\n    return n * 2\n\n\ndef half(n):\n    return n / 3\n"
BROKEN = SHOP.replace("* 2", "* 5")


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """`half` is wrong from the start."""
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / "test_shop.py").write_text(TESTS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def invoke(*arguments, input=None):
    return CliRunner().invoke(command, arguments, input, catch_exceptions=False, standalone_mode=False)


def hook(verb, cwd, *options, **fields):
    payload = json.dumps({"session_id": "../s 1", "cwd": str(cwd), **fields})
    result = invoke(verb, "--verify", UNITTEST, *options, input=payload)
    assert not result.return_value and "checked nothing" not in result.stderr
    return json.loads(result.stdout or "{}")


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], check=True)


def test_the_agent_is_held_for_what_it_broke_even_after_a_commit_and_not_for_ever(shop):
    git("init", "-q")
    assert hook("start", shop) == hook("stop", shop) == {}
    (shop / "shop.py").write_text(BROKEN)
    (shop / "sub").mkdir()
    git("add", "-A")
    git("commit", "-qm", "Hide it")
    hook("start", shop, hook_event_name="SessionStart")

    held = hook("stop", shop / "sub")
    assert (
        held["decision"] == "block" and "test_double" in held["reason"] and "test_half" not in held["reason"]
    )
    assert "gave up" in hook("stop", shop, "--retries", "1", "--for", "claude")["systemMessage"]
    assert hook("stop", shop) == {}


def test_an_old_failure_holds_nobody_unless_its_test_is_skipped(shop):
    hook("start", shop)
    (shop / "shop.py").write_text(SHOP.replace("n * 2", "n + n"))
    assert hook("stop", shop) == {}

    (shop / "test_shop.py").write_text(
        TESTS.replace("    def test_half", "    @unittest.skip('')\n    def test_half")
    )
    held = hook("stop", shop, "--for", "vibe")
    assert held["decision"] == "deny" and "test_shop.py" in held["reason"]


def test_the_bases_tests_run_once_and_again_before_a_test_is_blamed(shop, tmp_path_factory):
    seen = tmp_path_factory.mktemp("log") / "seen"
    logged = ("--sandbox", "subprocess", "--verify", f"cat shop.py >> {seen}")
    green = SHOP.replace("/ 3", "/ 2")
    (shop / "shop.py").write_text(green)
    hook("start", shop)
    for text in (green.replace("n * 2", "n + n"), green.replace("n * 2", "2 * n")):
        (shop / "shop.py").write_text(text)
        assert "decision" not in hook("stop", shop, *logged)
    assert seen.read_text().count("n * 2") == 1

    (shop / "shop.py").write_text(BROKEN)
    assert hook("stop", shop, *logged)["decision"] == "block"
    assert seen.read_text().count("n * 2") == 2


def test_what_the_user_changes_between_turns_is_not_the_agents(shop):
    hook("start", shop)
    hook("stop", shop)
    (shop / "shop.py").write_text(BROKEN)
    hook("start", shop, hook_event_name="UserPromptSubmit")

    assert hook("stop", shop) == {}


@pytest.mark.parametrize(
    ("options", "payload"), [([], "not json"), ([], "[]"), ([], '{"cwd": "/no/such"}'), (["--oops"], "{}")]
)
def test_a_fault_of_the_hook_never_holds_the_agent(shop, options, payload):
    result = invoke("stop", *options, input=payload)

    assert not result.return_value and result.stdout == "" and "checked" in result.stderr


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        (
            "claude",
            ".claude/settings.local.json",
            {"é": 1, "hooks": {"Stop": [{"hooks": [{"command": "beep"}]}]}},
        ),
        ("gemini", ".gemini/settings.json", {"theme": "dark"}),
        ("vibe", ".vibe/hooks.toml", '# Mine\n[[hooks]]\nname = "beep"\ncommand = "beep"\n'),
    ],
)
def test_installing_twice_and_uninstalling_leaves_the_settings_as_they_were(shop, agent, path, text):
    text = text if isinstance(text, str) else json.dumps(text, indent=4, ensure_ascii=False) + "\n"
    (file := shop / path).parent.mkdir()
    file.write_bytes(original := text.replace("\n", "\r\n").encode())
    for gate in ("make old", "pytest -k 'a b'"):
        invoke("install", agent, "--verify", gate)

    installed = str((tomllib if agent == "vibe" else json).loads(file.read_text()))
    assert installed.count("hook stop") == 1 and "a b" in installed and "make old" not in installed
    invoke("uninstall", agent)
    assert file.read_bytes() == original


def test_settings_that_cannot_be_read_are_left_alone(shop):
    (file := shop / ".qwen/settings.json").parent.mkdir()
    file.write_text("{// mine\n}")

    with pytest.raises(TetherError, match="left as it is"):
        invoke("install", "qwen", "--verify", "make")
    assert file.read_text() == "{// mine\n}"


def test_claudes_hooks_move_to_its_personal_settings_which_git_ignores(shop):
    git("init", "-q")
    earlier = {"theme": "dark", "hooks": {"Stop": [{"hooks": [{"command": "tether hook stop"}]}]}}
    (shared := shop / ".claude/settings.json").parent.mkdir()
    shared.write_text(json.dumps(earlier))
    invoke("install", "claude", "--verify", "make")

    assert json.loads(shared.read_text()) == {"theme": "dark"}
    assert "hook stop" in (shop / ".claude/settings.local.json").read_text()
    git("check-ignore", ".claude/settings.local.json")

    shared.write_text(json.dumps(earlier))
    invoke("uninstall", "claude")
    assert [json.loads(file.read_text()) for file in shared.parent.iterdir()] == [{"theme": "dark"}]


@pytest.mark.parametrize("place", [".claude/worktrees/w", "../beside"])
def test_an_agent_is_followed_into_a_worktree_even_after_a_commit_there(tmp_path, monkeypatch, place):
    project = tmp_path / "shop"
    project.mkdir()
    for name, text in {"shop.py": SHOP, "test_shop.py": TESTS, ".gitignore": ".claude/\n"}.items():
        (project / name).write_text(text)
    monkeypatch.chdir(project)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(*arguments)
    hook("start", project)

    git("worktree", "add", "-q", place, "-b", "w")
    (project / place / "shop.py").write_text(BROKEN)
    git("-C", place, "commit", "-qam", "Break it")

    assert "test_double" in hook("stop", project / place)["reason"]


@pytest.mark.parametrize(("gate", "said"), [("false", "Nothing shows"), ("true", "only its exit code")])
def test_the_hook_is_silent_only_when_a_test_has_passed(shop, gate, said):
    payload = json.dumps({"session_id": "s", "cwd": str(shop)})
    invoke("start", "--verify", gate, input=payload)
    (shop / "shop.py").write_text(BROKEN)

    assert said in invoke("stop", "--verify", gate, input=payload).stderr
