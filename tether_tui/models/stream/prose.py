"""Two filters for streamed content. Neither's output depends on where the deltas were split."""

from collections.abc import Sequence

THINKING_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "[THINK]": "[/THINK]",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
_MAX_LEADING_SPACE = 64


def _unfinished(text: str, marks: Sequence[str]) -> int:
    """Where the end of `text` could be the start of one of `marks`; its length if nowhere."""
    longest = max(map(len, marks), default=0)
    for start in range(max(0, len(text) - longest + 1), len(text)):
        if any(mark.startswith(text[start:]) for mark in marks):
            return start
    return len(text)


class ThinkingSplitter:
    """Separates a block of thinking at the start of the content from what follows it."""

    def __init__(self) -> None:
        self._held = ""
        self._started = False
        self._closer = ""
        self._just_closed = False

    def feed(self, text: str) -> tuple[str, str]:
        """The thinking and the prose that are now certain."""
        text, self._held = self._held + text, ""
        if not self._started:
            text = self._start(text)
        thinking = ""
        if self._closer:
            thinking, closer, text = text.partition(self._closer)
            if closer:
                self._closer, self._just_closed = "", True
            else:
                certain = _unfinished(thinking, [self._closer])
                thinking, self._held = thinking[:certain], thinking[certain:]
        if self._just_closed:
            text = text.lstrip("\r\n")
            self._just_closed = not text
        return thinking, text

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._closer else ("", held)

    def _start(self, text: str) -> str:
        head = text[:_MAX_LEADING_SPACE].lstrip() + text[_MAX_LEADING_SPACE:]
        for opener, closer in THINKING_TAGS.items():
            if head.startswith(opener):
                self._started, self._closer = True, closer
                return head.removeprefix(opener)
        if any(opener.startswith(head) for opener in THINKING_TAGS):
            self._held = text
            return ""
        self._started = True
        return text


class StopCutter:
    """Ends the prose at the first stop sequence to be completed, for servers that ignore them."""

    def __init__(self, stops: Sequence[str]) -> None:
        self.stopped = False
        self._stops = [stop for stop in stops if stop]
        self._held = ""

    def feed(self, text: str) -> str:
        if self.stopped:
            return ""
        text, self._held = self._held + text, ""
        found = [(start + len(stop), start) for stop in self._stops if (start := text.find(stop)) >= 0]
        if found:
            self.stopped = True
            return text[: min(found)[1]]
        certain = _unfinished(text, self._stops)
        self._held = text[certain:]
        return text[:certain]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held
