"""`tether stats` as plain text."""

from collections.abc import Sequence

from tether_tui.core.text import one_line, plural
from tether_tui.evals.report import cost_text, figure, own_counts_note
from tether_tui.evals.stats import FRICTIONS, ModelStats, Stats
from tether_tui.evals.table import Table

NO_SESSIONS = "No sessions yet. Start one with `tether run`, or try `tether demo`."
_IDS_SHOWN = 4


def stats_text(stats: Stats, *, all_ids: bool = False) -> str:
    """Steps, tokens, seconds and cost are means over the judged sessions."""
    priced = any(each.cost for each in stats.models)
    rows = [
        [
            each.model,
            str(len(each.sessions)),
            f"{each.passed}/{len(each.judged)}",
            figure(each.mean("steps"), 1),
            figure(each.mean("prompt_tokens")),
            figure(each.mean("completion_tokens")),
            figure(each.speed, 1),
            figure(each.mean("seconds")),
            *[cost_text(each.mean("cost")), cost_text(each.cost)] * priced,
        ]
        for each in stats.models
    ]
    header = ["Model", "Sessions", "Passed", "Steps", "Tokens in", "Out", "tok/s", "Seconds"]
    overview = Table(header + ["Cost", "In all"] * priced, rows)
    blocks = [overview.text() if rows else [NO_SESSIONS]]
    if own := [each.model for each in stats.models if not each.tokens_comparable]:
        blocks.append([own_counts_note(own)])
    blocks += [_details(each, all_ids) for each in stats.models]
    if stats.unreadable:
        ids = _ids(stats.unreadable, all_ids)
        blocks.append(
            [f"Left out {plural(len(stats.unreadable), 'session')} whose log cannot be read: {ids}"]
        )
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _details(stats: ModelStats, all_ids: bool) -> list[str]:
    def row(label: str, count: int, ids: Sequence[str]) -> str:
        return f"    {label:<28}{count:>5}  {_ids(ids, all_ids)}"

    endings = [row(way, len(ids), ids) for way, ids in stats.endings().items()]
    frictions = [
        row(FRICTIONS[kind], counts.total(), [id for id, _ in counts.most_common()])
        for kind, counts in stats.frictions().items()
    ]
    ended = ["  How sessions ended", *endings] if endings else []
    return [one_line(stats.model), *ended, "  Friction" if frictions else "  No friction", *frictions]


def _ids(ids: Sequence[str], every: bool) -> str:
    shown = ids if every else ids[:_IDS_SHOWN]
    return " ".join(shown) + (f" +{len(ids) - len(shown)}" if len(shown) < len(ids) else "")
