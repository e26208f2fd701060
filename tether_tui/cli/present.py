"""Showing a run: on the live screen, as plain lines, or as one JSON value."""

import json
import os
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import on_terminal

if TYPE_CHECKING:
    from tether_tui.core.events import Event
    from tether_tui.core.state import State
    from tether_tui.session.run import Run


@dataclass(frozen=True)
class Display:
    as_json: bool
    headless: bool
    verbose: bool
    detach: bool = False

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Display":
        """Remove the display's options from a command's, leaving the settings."""
        return cls(
            options.pop("as_json"),
            options.pop("headless"),
            options.pop("verbose"),
            options.pop("detach", False),
        )

    @property
    def live(self) -> bool:
        return not (self.as_json or self.headless or self.detach) and on_terminal()

    @property
    def attended(self) -> bool:
        """Whether the session can wait for a person."""
        return self.live or self.detach

    def show(self, run: "Run") -> int:
        """Play `run` to its end. Returns the exit code."""
        from tether_tui.cli.signals import run_until_signalled
        from tether_tui.core.errors import TetherError
        from tether_tui.core.outcome import EXIT_USAGE
        from tether_tui.report.session.summary import summary

        if self.detach:
            return self._detach(run)
        if self.live:
            run, state = self._on_screen(run)
        else:
            self.print_events(run)
            try:
                run_until_signalled(run.play(), last=True, outlives_terminal=True)
            except (TetherError, OSError) as error:
                if self.as_json:
                    say([json.dumps(_cut_short(run, error))])
                raise
            state = run.state
        # With --json, standard output holds the result alone.
        say(summary(state), err=self.as_json)
        if self.as_json and (problem := say([json.dumps(run.result.as_json())])):
            where = f"`tether list --json` has it. The patch is {'' if state.applied else 'not '}applied."
            say([f"tether: Cannot write the result: {problem}. {where}"], err=True)
            return run.result.exit_code or EXIT_USAGE
        return run.result.exit_code

    def _detach(self, run: "Run") -> int:
        from tether_tui.session.detach import detach

        result = detach(run)
        say([json.dumps(result.as_json()) if self.as_json else result.id])
        if sys.stderr.isatty():
            standing = result.message or "It runs in the background."
            say(
                [f"{standing} `tether watch {result.id}` attaches, and `tether wait {result.id}` waits."],
                err=True,
            )
        return 0

    def _on_screen(self, run: "Run") -> "tuple[Run, State]":
        """The person may have moved on to a fork."""
        from tether_tui.session.run import Run
        from tether_tui.ui.launch import show_live

        last = show_live(run)
        assert isinstance(last, Run)
        return last, logged_state(last.id)

    def print_events(self, run: "Run", prefix: str = "") -> None:
        """Those so far, and from now on each as it comes. With --json, only the warnings."""
        from tether_tui.core.events import Noted
        from tether_tui.report.session.plain import PlainPrinter

        def print_lines(event: "Event") -> None:
            if self.verbose or not self.as_json or (isinstance(event, Noted) and event.warning):
                say([prefix + line for line in printer.lines(event)], err=self.as_json)

        printer = PlainPrinter(verbose=self.verbose)
        for event in run.events:
            print_lines(event)
        run.subscribe(print_lines)


def logged_state(id: str) -> "State":
    """A patch that was applied or undone on the screen is in the session's log, and not in its feed."""
    from tether_tui.core.state import fold_all
    from tether_tui.session.log import read_log
    from tether_tui.session.store import log_path

    return fold_all(read_log(log_path(id)))


def _cut_short(run: "Run", error: Exception) -> dict[str, Any]:
    """The result of a run that Tether itself could not finish, as on a full disk."""
    cause, remedy = getattr(error, "cause", str(error)), getattr(error, "remedy", "")
    ending = {"status": "interrupted", "reason": None, "message": cause, "remedy": remedy}
    return run.result.as_json() | ending


def say(lines: list[str], *, err: bool = False) -> str:
    """Never raises, since that would lose the run. Returns what went wrong, unless the reader just left."""
    try:
        for line in lines:
            click.echo(line, err=err)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
        return "" if isinstance(error, BrokenPipeError) else error.strerror or str(error)
    return ""
