"""`tether setup`"""

import shutil
import sys
from typing import Any

import click

from tether_tui.cli.options import given, settings_options
from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line

_BAR_WIDTH = 24


@click.command("setup")
@settings_options(only=("model", "base_url", "context", "sandbox"))
@click.option("--yes", "-y", is_flag=True, help="Download without asking.")
def command(yes: bool, **options: Any) -> int:
    """Start Ollama, pull a model, give it a 16k window (or --context), and make it the default.

    With --sandbox docker or podman, also build the container image. Safe to run again.
    """
    import asyncio

    from tether_tui.cli.machine.setup import Declined, Setup, suggested_model
    from tether_tui.config.resolve import resolve_settings
    from tether_tui.config.user import load_config

    flags, terminal = given(options), Terminal(yes)
    settings = resolve_settings(flags, defaults={"model": suggested_model()})
    setup = Setup(settings, terminal, load_config().api_key)
    try:
        setup.ready_image()
        setup.save(asyncio.run(setup.ready_model()), also=flags.keys() & {"base_url", "sandbox"})
    except Declined:
        terminal.tell("Stopped without downloading. The settings are as they were.")
        return 1
    finally:
        terminal.clear()
    terminal.tell("Next: `tether doctor` checks it all, and `tether demo` fixes a first test.")
    return 0


class Terminal:
    """Progress is one line that is redrawn; in a pipe, it is a line for each tenth."""

    def __init__(self, yes: bool) -> None:
        self._yes = yes
        self._live = sys.stdout.isatty()
        self._shown: tuple[str, int] | None = None

    def tell(self, text: str) -> None:
        self.clear()
        click.echo(one_line(text, 1000))

    def show_progress(self, label: str, done: int = 0, total: int = 0) -> None:
        share = min(done / total, 1.0) if total else 0.0
        stage = (label, int(share * (1000 if self._live else 10)))
        if stage == self._shown:
            return
        self._shown = stage
        bar = ("#" * int(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
        line = f"{label} [{bar}] {share:.0%} of {total / 1e9:.1f} GB" if total else label
        if self._live:
            click.echo(f"\r\x1b[K{one_line(line, shutil.get_terminal_size().columns - 1)}", nl=False)
        else:
            click.echo(one_line(line, 200))

    def agrees(self, question: str) -> bool:
        if self._yes:
            return True
        self.clear()
        try:
            return click.confirm(one_line(question, 1000), default=False)
        except click.Abort:
            if sys.stdin.isatty():
                raise
            click.echo()
            raise TetherError("There is nobody to ask about the download.", "Add --yes to agree.") from None

    def clear(self) -> None:
        if self._live and self._shown:
            click.echo("\r\x1b[K", nl=False)
        self._shown = None
