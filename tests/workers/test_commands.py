import pytest

from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.core.files import FileDiff
from tether_tui.workers.commands import Commands


def ran(command, *paths):
    diffs = tuple(FileDiff(path, "modified") for path in paths)
    return [ev.CallStarted(Call("1", "bash", {"command": command})), ev.FilesChanged("", diffs, diffs)]


def test_a_by_product_is_what_a_test_command_changed_without_naming_it():
    events = [
        *ran("echo 1 > a.json && npm test", "a.json", "b.json", "c.json"),
        *ran("npm install left-pad", "package.json", "c.json"),
    ]
    assert Commands.of(events).made_by_tests == {"b.json"}


@pytest.mark.parametrize(
    "command",
    [
        "npm install left-pad && npm test",
        "python manage.py makemigrations; pytest",
        "cp -r samples tests/data",
        "sed -i s/a/b/ *.json && pytest",
        "pytest --snapshot-update",
        "python make_latest.py",
    ],
)
def test_a_command_that_does_more_than_test_shows_nothing(command):
    assert not Commands.of(ran(command, "a.json")).made_by_tests


def test_a_script_is_known_with_its_output():
    commands = Commands.of(ran("cd app && uv run python -u ./look.py | tee seen.csv", "seen.csv"))
    assert commands.scripts == {"look.py"}
    assert commands.made_by_scripts == {"seen.csv": {"look.py"}}
