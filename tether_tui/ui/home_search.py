"""The home screen's search. What is known of each session matches at once, and its log a moment later."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import takewhile

from textual.dom import DOMNode

from tether_tui.core.result import Result
from tether_tui.session.board import Thread
from tether_tui.session.search import search

_PAUSE = 0.1
"""Seconds without a key, after which the logs are read."""


class HomeSearch:
    def __init__(self, node: DOMNode, on_found: Callable[[], None]) -> None:
        self.text = ""
        self.reading = False
        self._node = node
        self._on_found = on_found
        self._in_logs: dict[str, str] = {}

    def look_for(self, text: str, sessions: Sequence[Result]) -> None:
        self.text = text
        self.reading = bool(text)
        self._in_logs = {}
        if text:
            self._node.run_worker(self._read_logs(text, sessions), group="search", exclusive=True)

    async def _read_logs(self, text: str, sessions: Sequence[Result]) -> None:
        await asyncio.sleep(_PAUSE)

        while_wanted = takewhile(lambda _: self.text == text, sessions)
        found = await asyncio.to_thread(list, search(while_wanted, text))
        if self.text == text:
            self._in_logs = {session.id: excerpt for session, excerpt in found}
            self.reading = False
            self._on_found()

    def matches(self, threads: Sequence[Thread]) -> dict[str, str]:
        """The ids of the threads that match, each with an excerpt if its row would not show why."""
        words = self.text.lower().split()
        matches = {}
        for thread in threads:
            for listing in thread.chain:
                if _describes(words, listing.result):
                    matches[thread.result.id] = ""
                elif listing.result.id in self._in_logs:
                    matches.setdefault(thread.result.id, self._in_logs[listing.result.id])
        return matches


def _describes(words: Sequence[str], session: Result) -> bool:
    known = [
        session.id,
        session.status,
        session.reason,
        session.agent,
        session.model,
        session.goal,
        session.project,
        session.task_id,
        "applied" if session.applied else "",
        "waiting" if session.waiting else "",
    ]
    text = " ".join(filter(None, known)).lower()
    return all(word in text for word in words)
