"""Showing a run: on the live screen, as plain lines, or as one JSON value."""

import json
import os
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import on_terminal

if TYPE_CHECKING:
    from tether_tui.runner.run import Run


@dataclass(frozen=True)
class Display:
    as_json: bool
    headless: bool
    verbose: bool

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Display":
        """Remove the display's options from a command's, leaving the settings."""
        return cls(options.pop("as_json"), options.pop("headless"), options.pop("verbose"))

    @property
    def live(self) -> bool:
        return not (self.as_json or self.headless) and on_terminal()

    def show(self, run: "Run") -> int:
        """Play `run` to its end. Returns the exit code."""
        from tether_tui.render.plain import summary

        run = self._on_screen(run) if self.live else self._as_lines(run)
        # With --json, standard output holds the result alone.
        _say(summary(run.state), err=self.as_json)
        if self.as_json:
            _say([json.dumps(run.result.as_json())])
        return run.result.exit_code

    def _on_screen(self, run: "Run") -> "Run":
        from tether_tui.runner.run import Run
        from tether_tui.ui.launch import show_live

        last = show_live(run)
        assert isinstance(last, Run)
        return last

    def _as_lines(self, run: "Run") -> "Run":
        from tether_tui.render.plain import PlainPrinter
        from tether_tui.runner.signals import run_until_signalled

        if self.verbose or not self.as_json:
            printer = PlainPrinter(verbose=self.verbose)
            for event in run.events:
                _say(printer.lines(event), err=self.as_json)
            run.subscribe(lambda event: _say(printer.lines(event), err=self.as_json))
        run_until_signalled(run.play())
        return run


def _say(lines: list[str], *, err: bool = False) -> None:
    try:
        for line in lines:
            click.echo(line, err=err)
    except OSError:
        # Nobody is reading any more, which is no reason to lose the run.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
