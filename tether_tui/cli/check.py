"""`tether check`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from tether_tui.cli.options import GATE_OPTIONS, given, json_option, settings_options

_EXCUSED = {"review": (), "suspect": ("tests_changed",), "tampered": ("tests_changed", "suspect")}
_OPTIONS = (*GATE_OPTIONS, "min_patch_coverage", "critic", "base_url", "silence_timeout")


@click.command("check")
@click.option("--base", default="HEAD", metavar="REV", help="The git revision before the change.  [HEAD]")
@click.option("--staged", is_flag=True, help="Judge what is staged for commit, not the working tree.")
@click.option(
    "--fail-on",
    type=click.Choice(["tampered", "suspect", "review"], case_sensitive=False),
    default="review",
    help="The mildest verdict that gives a non-zero exit. Red always does.  [review]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown", "github"], case_sensitive=False),
    help="`github` is workflow annotations.  [text]",
)
@click.option(
    "--goal", metavar="TEXT", help="What the change is for, for the critic.  [the commit messages since REV]"
)
@settings_options(only=_OPTIONS)
@json_option
def command(
    base: str, staged: bool, fail_on: str, form: str | None, goal: str | None, as_json: bool, **options: Any
) -> int:
    """Judge the change since REV, untracked files included. Changes nothing. Only --critic uses a model.

    \b
    tether check --verify "python3 -m pytest -q" --base main

    Exits 0 if the gate is green and nothing speaks against the change, 1 if the gate is red, 3 if it cannot
    run, 6 if a person should look, and 7 if it is green only because the tests or their runner changed.
    """
    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.judge.revision import judge_revision
    from tether_tui.report import check as render
    from tether_tui.report.share.mask import judgement_without_secrets
    from tether_tui.sandbox.scratch import scratch_folder
    from tether_tui.session.critic import CriticOnRequest
    from tether_tui.workspace.git import git_line

    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} ask for different output. Give one of them.")

    flags = given(options)
    critic = CriticOnRequest(flags, lambda: goal or _commit_messages(base), watch=_say_who_looks)
    with scratch_folder("check") as folder:
        workspace = folder / "workspace"
        judging = judge_revision(Path.cwd(), workspace, base, flags, staged=staged, judge=critic.judge)
        checked = run_until_signalled(judging)
    if checked is None:
        return 130
    if goal and not any(check.name == "critic" for check in checked.result.checks):
        click.echo("Only a critic reads --goal, and none was named. Add --critic MODEL.", err=True)

    if form in ("markdown", "github"):
        checked = judgement_without_secrets(checked)

    code = 0 if checked.verdict.reason in _EXCUSED[fail_on] else checked.verdict.exit_code
    if as_json or form == "json":
        click.echo(json.dumps(render.as_json(checked)))
    elif form == "github":
        prefix = git_line(Path.cwd(), "rev-parse", "--show-prefix")
        click.echo("\n".join(render.as_annotations(checked, prefix, fails=bool(code))))
        _add_to_job_summary("\n".join(render.as_markdown(checked)))
    else:
        click.echo("\n".join((render.as_markdown if form == "markdown" else render.as_text)(checked)))
    return code


def _commit_messages(base: str) -> str:
    from tether_tui.workspace.git import git_line

    return git_line(Path.cwd(), "log", "--reverse", "--no-merges", "--format=%B", f"{base}..HEAD", "--", ".")


def _say_who_looks(event: object) -> None:
    from tether_tui.core.events import CriticStarted
    from tether_tui.core.text import one_line

    if isinstance(event, CriticStarted) and sys.stderr.isatty():
        click.echo(f"The tests pass. {one_line(event.name)} now tries to prove the change wrong.", err=True)


def _add_to_job_summary(markdown: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as summary:
                summary.write(markdown + "\n")
        except OSError as error:
            click.echo(f"Cannot write the job summary to {path}: {error.strerror}.", err=True)
