"""`tether read`"""

import click

from tether_tui.cli.arguments import session_argument


@click.command("read")
@session_argument(files=True)
@click.option(
    "--steps",
    "--verbose",
    is_flag=True,
    help="Each step in full: prompts, thinking, arguments, output, diffs, tokens and times.",
)
def command(session: str, steps: bool) -> int:
    """Print a session, a log file, or another agent's log or trajectory."""
    from tether_tui.core.state import fold_all
    from tether_tui.report.session.plain import PlainPrinter
    from tether_tui.report.session.summary import summary
    from tether_tui.session.store import is_running
    from tether_tui.session.traces import locate_trace, read_trace, session_at

    path = locate_trace(session)
    id = session_at(path)
    running = id is not None and is_running(id)
    events = read_trace(path)
    printer = PlainPrinter(verbose=steps)
    lines = [line for event in events for line in printer.lines(event)]
    click.echo("\n".join([*lines, "", *summary(fold_all(events), running=running, local=id is not None)]))
    return 0
