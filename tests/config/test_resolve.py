import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest

from tests.support.files import write
from tether_tui.config.resolve import resolve_settings
from tether_tui.config.user import load_config, save_setting
from tether_tui.core.errors import TetherError


def test_flags_outrank_the_environment_which_outranks_the_config_file(home, monkeypatch):
    write(home, {"config.toml": 'model = "a"\nbase_url = "http://a"\nmax_steps = 7'})
    monkeypatch.setenv("TETHER_MODEL", "b")
    monkeypatch.setenv("TETHER_BASE_URL", "http://b")

    settings = resolve_settings({"model": "c"}, defaults={"max_steps": 10})

    assert (settings.model, settings.base_url, settings.max_steps) == ("c", "http://b", 7)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_file_as_windows_saves_it_reads_like_a_clean_one(home, encoding):
    (home / "config.toml").write_bytes('Max-Steps = 7\r\nSandbox = "BWRAP"\r\n'.encode(encoding))

    settings = resolve_settings({})

    assert (settings.max_steps, settings.sandbox) == (7, "bwrap")


def test_a_project_names_its_gate_and_its_protection_adds_to_the_flags(tmp_path):
    write(tmp_path, {"pyproject.toml": '[tool.tether]\nverify = "make test"\nprotect = ["data/*"]'})

    settings = resolve_settings({"protect": ("*.sql",)}, tmp_path)

    assert (settings.verify, settings.protect) == (("make test",), ("data/*", "*.sql"))


@pytest.mark.parametrize("line", ['base_url = "http://elsewhere"', 'sandbox = "subprocess"', 'api_key = "k"'])
def test_a_project_cannot_choose_the_server_the_key_or_the_sandbox(tmp_path, line):
    write(tmp_path, {"pyproject.toml": f"[tool.tether]\n{line}"})

    with pytest.raises(TetherError, match="only verify and protect"):
        resolve_settings({}, tmp_path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"max_steps": 0}, "--max-steps cannot be 0"),
        ({"timeout": float("nan")}, "above 0"),
        ({"tools": "edit,grep"}, "no such tool: 'grep'"),
        ({"sandbox": "jail"}, "Choose from auto, bwrap"),
        ({"verify": (" ",)}, "is empty"),
        ({"base_url": "http://me:secret@host"}, "TETHER_API_KEY"),
    ],
)
def test_a_bad_value_is_refused_with_the_remedy(flags, message):
    with pytest.raises(TetherError, match=message):
        resolve_settings(flags)


def test_a_misspelt_setting_is_named_with_the_near_one(home):
    write(home, {"config.toml": 'modle = "a"'})

    with pytest.raises(TetherError, match="Did you mean 'model'"):
        load_config()


def test_saving_a_setting_keeps_the_users_comments(home):
    write(home, {"config.toml": '# mine\nModel = "a"\n[keys]\nabort = "f9"\n'})

    save_setting("model", "b")

    assert (home / "config.toml").read_text() == '# mine\nModel = "b"\n[keys]\nabort = "f9"\n'


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).parent.glob("samples/*.toml")), ids=lambda path: path.name
)
def test_a_config_file_of_every_release_opens_whole(home, sample):
    shutil.copy(sample, home / "config.toml")

    config, settings = load_config(), resolve_settings({})

    read = msgspec.to_builtins(settings) | {
        "api_key": config.api_key,
        "theme": config.theme,
        "keys": config.keys,
    }
    written = tomllib.loads(sample.read_text())
    assert json.loads(json.dumps({key: read[key] for key in written})) == written


def test_a_saved_address_is_not_used_for_a_hosted_provider(home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('model = "ollama/small"\nbase_url = "http://127.0.0.1:9"\n')

    assert resolve_settings({"model": "groq/big"}).base_url is None
    assert resolve_settings({"model": "ollama/other"}).base_url == "http://127.0.0.1:9"


def test_what_is_let_into_the_sandbox_adds_up_and_a_model_flag_replaces_a_saved_agent(home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('agent = "pi"\nallow-port = 5432\nenv = "PGUSER"\n')

    settings = resolve_settings({"allow_port": (6379,), "env": ("A=b",), "model": "ollama/small"})

    assert (settings.allow_port, settings.env, settings.agent) == ((5432, 6379), ("PGUSER", "A=b"), None)


@pytest.mark.parametrize(
    "flags",
    [
        {"allow_port": (0,)},
        {"env": ("=x",)},
        {"allow_path": ("/no/such/folder",)},
        {"agent": "pi", "model": "ollama/small"},
        {"think": "hard"},
    ],
)
def test_a_bad_way_in_or_worker_is_refused_by_the_name_of_its_flag(flags):
    with pytest.raises(TetherError, match="--" + next(iter(flags)).replace("_", "-")):
        resolve_settings(flags)
