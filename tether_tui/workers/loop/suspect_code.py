"""The likeliest places of the bug, for the tool loop's first message. Small models invent code unseen."""

from tether_tui.core.text import estimate_tokens
from tether_tui.workers.direct.investigation import Investigation
from tether_tui.workers.direct.missing import MissingFunction
from tether_tui.workers.session import LiveSession

SHOWN = 3


async def suspect_code(session: LiveSession) -> list[str]:
    state = session.state
    if state.baseline is None or state.baseline.green:
        return []
    investigation = Investigation(session.area)
    await investigation.rank(session.records.nudges)
    room = state.limits.suspect_tokens
    shown: dict[str, str] = {}
    units = [each.unit for each in investigation.suspects if not isinstance(each.unit, MissingFunction)]
    for unit in units[:SHOWN]:
        path, code = unit.source.path, "\n".join(unit.lines)
        overlaps = any(code in other or other in code for other in shown.values())
        # The suspects describe the originals, so a changed file is left for the model to read.
        if path not in state.patch and not overlaps and (tokens := estimate_tokens(code)) <= room:
            shown[f"{path}, from line {unit.start}"] = code
            room -= tokens
    return [f"The bug may be in {place}:\n```\n{code}\n```" for place, code in shown.items()]
