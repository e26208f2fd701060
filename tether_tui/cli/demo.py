"""`tether demo`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import ONE_SESSION_OPTIONS, display_options, given, settings_options
from tether_tui.cli.present import Display

if TYPE_CHECKING:
    from tether_tui.core.settings import Settings

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
RECORDING = RECORDINGS / "prices-direct.jsonl"
COMPARED = (RECORDING, RECORDINGS / "prices-tools.jsonl")


@click.command("demo")
@click.option("--recorded", is_flag=True, help="Use the recorded replies even if a server answers.")
@click.option("--compare", is_flag=True, help="Show two recorded sessions side by side.")
@settings_options(
    without=(
        "verify",
        "apply",
        "write_test",
        "test_model",
        "frozen_check",
        "rounds",
        "round_steps",
        *ONE_SESSION_OPTIONS,
    )
)
@display_options
def command(recorded: bool, compare: bool, **options: Any) -> int:
    """Fix the bundled prices task with a local model.

    If no server answers, a real model's recorded replies go through the real loop, sandbox and gate.
    """
    from tether_tui.config.folders import bundled
    from tether_tui.evals.task import load_task
    from tether_tui.models.scripted import RecordedModel
    from tether_tui.session.launch import start
    from tether_tui.session.log import read_log

    display, flags = Display.take(options), given(options)
    if compare:
        from tether_tui.cli.compare import show_recorded

        return show_recorded([str(path) for path in COMPARED], as_json=display.as_json, live=display.live)

    task = load_task(bundled("tasks") / "workshop" / "01-prices")
    if not recorded and (model := flags.get("model") or _live_model(task.settings(flags), display)):
        return display.show(start(task.job(), task.settings(flags | {"model": model}), attended=display.live))
    recording = RecordedModel(read_log(RECORDING), pace=1 if display.live else 0)
    settings = task.settings(flags | {"model": recording.name, "strategy": "auto"})
    return display.show(start(task.job(), settings, attended=display.live, model=recording))


def _live_model(settings: "Settings", display: Display) -> str | None:
    """The configured model if it can be had, else the best that a local server has, else a download."""
    from tether_tui.config.user import load_config
    from tether_tui.models import embedded
    from tether_tui.models.discover import find_models

    if settings.model.startswith(("gguf/", "hf/", "openai/")) or "@" in settings.model:
        return settings.model
    if found := asyncio.run(find_models(settings.base_url, api_key=load_config().api_key)):
        return settings.model if settings.model in found else found[0]
    if not display.live:
        return None
    if not embedded.available():
        click.echo("No model server answers, so the demo plays recorded replies.")
        click.echo(f"For a live model with no server: {embedded.INSTALL}, then run the demo again.")
        return None
    click.echo("No model server answers. The demo can play recorded replies, or run a model by itself.")
    question = f"Download {embedded.DEFAULT_DOWNLOAD} ({embedded.DEFAULT_DOWNLOAD_SIZE}) and run it?"
    return embedded.DEFAULT_DOWNLOAD if click.confirm(question, default=False) else None
