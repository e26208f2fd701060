"""Writes docs/reference.md from the code: `make reference`. A test fails when the page is out of date."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path

import click
from textual.dom import DOMNode

from tether_tui.cli.main import SECTIONS, cli
from tether_tui.cli.run import command as run
from tether_tui.core.events import EVENT_TYPES
from tether_tui.core.outcome import ENDINGS, Verdict
from tether_tui.core.result import Result
from tether_tui.core.settings import Settings
from tether_tui.ui.keys import all_bindings

PAGE = Path(__file__).parent.parent / "docs/reference.md"
KEY_NAMES = {"question_mark": "?", "slash": "/", "plus": "+", "minus": "-", "escape": "esc"}


def table(heads, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(heads), "|" + "---|" * len(heads), *map(line, rows)])


def options_of(command):
    return [each for each in command.params if isinstance(each, click.Option) and not each.hidden]


def option_row(option):
    names, help = option.get_help_record(click.Context(cli))
    text, _, extras = help.partition("  [")
    notes = re.split(r"\]\s+\[|; (?=x>)", extras.removesuffix("]"))
    default = next((note.removeprefix("default: ") for note in notes if not note.startswith("x>")), "")
    return f"`{names}`", text, default


def option_table(options):
    return table(("Option", "Does", "Default"), map(option_row, options))


SETTINGS = {each.name: each for each in options_of(run) if each.name in Settings.__struct_fields__}


def is_setting(option):
    return option.name in SETTINGS and option.help == SETTINGS[option.name].help


def describe(command, path):
    usage = " ".join(["tether", *path, *command.collect_usage_pieces(click.Context(command))[1:]])
    yield f"### `{usage}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        if paragraph.startswith("\b"):
            yield "```text\n" + paragraph.removeprefix("\b\n") + "\n```"
        else:
            yield paragraph

    options = options_of(command)
    if own := [option for option in options if not is_setting(option)]:
        yield option_table(own)

    taken = [option.name for option in options if is_setting(option)]
    missing = [f"`{option.opts[0]}`" for name, option in SETTINGS.items() if name not in taken]
    if len(taken) > len(missing):
        yield "It takes the [settings](#settings)" + (f", but for {', '.join(missing)}." if missing else ".")
    elif taken:
        names = ", ".join(f"`{SETTINGS[name].opts[0]}`" for name in taken)
        yield f"Of the [settings](#settings) it takes {names}."

    for name, inner in getattr(command, "commands", {}).items():
        yield from describe(inner, [*path, name])


def commands():
    yield "## Commands"
    yield "`tether` alone opens the home screen. An ID is a unique prefix, or `last`."
    yield table(
        ("To", "Commands"),
        ((title, ", ".join(f"`{name}`" for name in names)) for title, names in SECTIONS.items()),
    )
    for name in (name for names in SECTIONS.values() for name in names):
        yield from describe(cli.get_command(click.Context(cli), name), [name])


def exit_codes():
    yield "## Exit codes"
    yield "Bad usage or input exits 2, with one line that names the cause and the remedy."
    rows = [
        (str(ending.exit_code), f"`{Verdict(reason).status}`", f"`{reason}`", ending.meaning)
        for reason, ending in sorted(ENDINGS.items(), key=lambda item: item[1].exit_code)
    ]
    yield table(("Exit", "`status`", "`reason`", "Means"), rows)


def field_docs(struct):
    """The text that stands under each field in the source."""
    body = ast.parse(inspect.getsource(struct)).body[0].body
    return {
        field.target.id: text.value.value
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def json_keys():
    yield "## JSON"
    yield (
        "`--json` prints one JSON value. For a run, and each row of `list` and `compare`, it is this.\n"
        "Later releases may add keys, and will not remove or rename any."
    )
    docs = field_docs(Result)
    yield table(("Key", "Holds"), ((f"`{name}`", docs[name]) for name in Result.__struct_fields__))


def subclasses(kind):
    for each in kind.__subclasses__():
        yield each
        yield from subclasses(each)


def keys():
    yield "## Keys"
    yield "`F1` lists the keys of the screen in view. The id is for `[keys]` in the config file."
    bindings = all_bindings()
    owners = {kind for kind in subclasses(DOMNode) if kind.__module__.startswith("tether_tui.")}

    def places(id):
        return sorted(
            re.sub(r"(?<!^)(?=[A-Z])", " ", kind.__name__.strip("_")).lower().removesuffix(" screen")
            for kind in owners
            if any(getattr(binding, "id", None) == id for binding in vars(kind).get("BINDINGS", ()))
        )

    def spelled(binding):
        return ", ".join(f"`{KEY_NAMES.get(key, key)}`" for key in binding.key.split(","))

    rows = sorted(
        (", ".join(places(id)), spelled(each), f"`{id}`", each.tooltip) for id, each in bindings.items()
    )

    yield table(("Where", "Key", "Id", "Does"), rows)


def events():
    yield "## Events"
    yield "These are the lines of [the log](architecture.md#the-log), and the classes of `api.events`."

    def row(kind):
        fields = (name for name in kind.__struct_fields__ if name not in ("at", "step"))
        return (
            f"`{kind.__name__}`",
            ", ".join(f"`{name}`" for name in fields),
            (kind.__doc__ or "").split("\n\n")[0],
        )

    yield table(("Event", "Fields", ""), map(row, EVENT_TYPES))


def render():
    parts = [
        "# Reference",
        "This page is generated from the code, by `make reference`.",
        *commands(),
        "## Settings",
        "Each but `--branch` and `--after` is also a key of the [config file](start.md#settings).",
        option_table(SETTINGS.values()),
        *exit_codes(),
        *json_keys(),
        *keys(),
        *events(),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
