"""What a person has written before. It is read from the logs, so deleting a session forgets its prompts."""

from collections.abc import Iterable

from tether_tui.core import events as ev
from tether_tui.core.timeline import Timeline
from tether_tui.session.index import list_sessions


def earlier_prompts(project: str, timelines: Iterable[Timeline] = ()) -> list[str]:
    """Oldest first: the goals of the project's sessions, then all that was said in `timelines`."""
    prompts = [session.goal for session in reversed(list_sessions()) if session.project == project]

    for timeline in timelines:
        prompts.append(timeline.state.job.goal)
        prompts += [event.text for event in timeline.events if isinstance(event, ev.NudgeQueued)]

    return prompts
