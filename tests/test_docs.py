"""The manual keeps step with the program: its commands parse, its links lead somewhere, its options exist."""

import re
import shlex
from pathlib import Path

import click
import pytest

from tests import reference
from tests.support.cli import tether
from tests.support.runs import DONE, FIX
from tests.support.server import ScriptedServer
from tether_tui.cli.main import SUMMARIES, cli
from tether_tui.core.outcome import EXIT_CODES
from tether_tui.core.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    """The arguments of each `tether` command in the page's shell blocks."""
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] == ["tether"]:
                end = next((i for i, word in enumerate(words) if word in ("|", ">", "&&", "||")), len(words))
                yield words[1:end]


def each_page(test):
    return pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)(test)


@each_page
def test_every_command_in_the_manual_parses(page):
    for args in commands_in(page):
        command, context = cli, click.Context(cli)
        while isinstance(command, click.Group) and args and not args[0].startswith("-"):
            command, args = command.get_command(context, args[0]), args[1:]
            assert command is not None
        command.make_context("tether", args)


@each_page
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in headings
            ], target


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.render(), "Run `make reference`."


def test_the_reference_names_every_command_setting_and_reason():
    text = reference.PAGE.read_text()
    options = [name.replace("_", "-") for name in Settings.__struct_fields__]

    assert [
        name for name in (*SUMMARIES, *EXIT_CODES) if f"`{name}" not in text.replace("`tether ", "`")
    ] == []
    assert [name for name in options if not re.search(f"--(no-)?{name}", text)] == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES if page != reference.PAGE) <= 15_000


def test_the_walk_through_works_as_written(prices):
    commands = [args for args in commands_in(ROOT / "docs/start.md") if args[0] not in ("setup", "doctor")]
    with ScriptedServer([FIX, DONE]) as server:
        outputs = [
            tether(*args, cwd=prices, env={"TETHER_MODEL": f"vllm/m@{server.url}"}) for args in commands
        ]

    assert [(args[0], done.returncode) for args, done in zip(commands, outputs, strict=True)] == [
        ("run", 0),
        ("diff", 0),
        ("read", 0),
        ("undo", 0),
    ]
    assert "+    return sum(prices) * (1 + rate)" in outputs[1].stdout
