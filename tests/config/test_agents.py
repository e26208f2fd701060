import json
import re
import tomllib

import pytest

from tether_tui.config.agents import check_agent, find_agent
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings


def test_a_command_may_hold_quotes_and_equals_signs():
    spec = find_agent("cli:aider --model=x -m '{prompt}' 'a b'")

    assert (spec.name, spec.model, spec.recipe.protocol) == ("aider", "", "cli")
    assert spec.argv == ("aider", "--model=x", "-m", "{prompt}", "a b")


@pytest.mark.parametrize("name", ["pi", "opencode", "qwen", "vibe", "codex"])
def test_the_files_that_point_a_preset_at_a_model_are_well_formed(name):
    spec = find_agent(f"{name}=llamacpp/m@127.0.0.1:8091")
    setup = spec.recipe.model

    assert spec.model == "llamacpp/m@127.0.0.1:8091" and "{url}" in str(setup)
    for path, text in setup.files.items():
        assert (json if path.endswith(".json") else tomllib).loads(re.sub(r"\{\w+\}", "1", text))


def test_the_users_table_changes_only_the_keys_of_a_preset_that_it_has(home):
    (home / "config.toml").write_text('[agents.Pi]\nCommand = ["npx", "pi-acp"]\n')
    spec = find_agent("PI")

    assert spec.argv == ("npx", "pi-acp") and spec.recipe.login == (".pi/agent/auth.json",)


@pytest.mark.parametrize(
    ("agent", "table", "words"),
    [
        ("pie", "", "Choose from claude"),
        ("acp:", "", "names no command"),
        ("acp:x 'y", "", "Check its quotes"),
        ("pi=", "", "names no model"),
        ("claude=ollama/m", "", "how to point claude at another model"),
        ("pi", "", "never asks for permission"),
        ("x", 'comand = "x"', "unknown field `comand`"),
        ("x", 'command = "x"\nlogin = ["../key"]', "not inside the home folder"),
    ],
)
def test_a_bad_agent_is_refused_with_the_reason(home, agent, table, words):
    (home / "config.toml").write_text(table and f"[agents.x]\n{table}")

    with pytest.raises(TetherError, match=words):
        check_agent(Settings(agent=agent, approve=True))
