"""`tether stats`"""

import click

from tether_tui.cli.options import json_option, on_terminal


@click.command("stats")
@click.option("--screen", is_flag=True, help="Show charts, and open the sessions behind each bar.")
@click.option("--model", metavar="TEXT", help="Only the models and agents whose name holds this.")
@click.option("--all", "all_ids", is_flag=True, help="Name every session behind each line.")
@json_option
def command(screen: bool, model: str | None, all_ids: bool, as_json: bool) -> int:
    """For each model and agent: what passed, what it cost, how sessions ended, and where the friction was."""
    import json

    from tether_tui.core.errors import TetherError
    from tether_tui.evals.stats import gather
    from tether_tui.evals.stats_report import stats_text
    from tether_tui.session.index import list_sessions

    if screen and (as_json or not on_terminal()):
        raise TetherError("--screen needs a terminal, and cannot go with --json.", "Leave it out.")
    stats = gather(list_sessions())
    if model:
        stats = stats.of_model(model)
    if as_json:
        click.echo(json.dumps(stats.as_json()))
    elif screen:
        from tether_tui.ui.launch import show
        from tether_tui.ui.screens.stats import StatsScreen

        show(lambda: StatsScreen(stats))
    else:
        click.echo(stats_text(stats, all_ids=all_ids), nl=False)
        if stats.models and on_terminal():
            click.echo("\nRead a session with `tether read ID`, or see charts with `tether stats --screen`.")
    return 0
