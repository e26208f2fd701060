"""The formats that a session can be exported in."""

import json
from collections.abc import Sequence
from typing import Any

from tether_tui.core.events import Event

FORMATS = {"atif": ".json", "jsonl": ".jsonl", "markdown": ".md", "html": ".html"}
"""Each with the usual suffix of its files."""


def export(events: Sequence[Event], format: str, scores: Any = None) -> str:
    """Keys are masked in all, and the home folder in those for people. `scores` are an eval's."""
    from tether_tui.report.share.markdown import to_markdown
    from tether_tui.report.share.mask import masked, without_secrets
    from tether_tui.report.share.page import to_html
    from tether_tui.session.export import to_atif
    from tether_tui.session.log import encode_log

    if format == "jsonl":
        return encode_log(without_secrets(events)).decode()
    if format == "atif":
        return json.dumps(to_atif(without_secrets(events), scores), indent=2) + "\n"
    return {"markdown": to_markdown, "html": to_html}[format](masked(events))
