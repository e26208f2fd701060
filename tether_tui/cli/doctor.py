"""`tether doctor`"""

from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import given, json_option, settings_options

if TYPE_CHECKING:
    from tether_tui.cli.machine.diagnosis import Diagnosis

_COLOURS = {"PASS": "green", "WARN": "yellow", "FAIL": "red"}


@click.command("doctor")
@settings_options(only=("model", "agent", "base_url", "context", "sandbox", "image"))
@json_option
def command(as_json: bool, **options: Any) -> int:
    """Check the server, the model or agent, and the sandbox, and say how to fix what is wrong.

    Exits 1 if any check fails.
    """
    import asyncio
    import json
    from dataclasses import asdict

    from tether_tui.cli.machine.doctor import Doctor
    from tether_tui.config.resolve import resolve_settings
    from tether_tui.config.user import load_config

    doctor = Doctor(resolve_settings(given(options)), load_config().api_key)
    diagnoses = []

    async def examine() -> None:
        async for diagnosis in doctor.examine():
            diagnoses.append(diagnosis)
            if not as_json:
                _print(diagnosis)

    asyncio.run(examine())
    failures = [diagnosis.name for diagnosis in diagnoses if diagnosis.status == "FAIL"]
    if as_json:
        speed = asdict(doctor.speed) if doctor.speed else None
        checks = [asdict(diagnosis) for diagnosis in diagnoses]
        click.echo(json.dumps({"ready": not failures, "tokens_per_second": speed, "checks": checks}))
    elif failures:
        click.echo(f"Not ready: fix {' and '.join(failures)}, then run `tether doctor` again.")
    else:
        click.echo(f"READY {doctor.speed.writing:.1f} tok/s" if doctor.speed else "READY")
    return 1 if failures else 0


def _print(diagnosis: "Diagnosis") -> None:
    import os

    from tether_tui.core.text import one_line

    colour = None if os.environ.get("NO_COLOR") else _COLOURS[diagnosis.status]
    status = click.style(diagnosis.status, fg=colour) if colour else diagnosis.status
    click.echo(f"{status}  {diagnosis.name:<8} {one_line(diagnosis.detail, 1000)}")
    if diagnosis.remedy:
        click.echo(f"{'':<15}{one_line(diagnosis.remedy, 1000)}")
