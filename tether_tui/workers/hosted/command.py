"""A `cli:` agent: a program that is given a prompt, edits files and exits. Each turn is one run of it."""

import asyncio
import codecs
import time
from collections.abc import Callable

from tether_tui.core.chat import Finish
from tether_tui.core.text import clip
from tether_tui.models.payload import encodable
from tether_tui.sandbox.base import Process
from tether_tui.workers.hosted.program import Program
from tether_tui.workers.hosted.turn import Turn

PROMPT = "{prompt}"
_LOOK_SECONDS = 1.0
_SHOWN_START = 150_000
_SHOWN_END = 50_000
_LONGEST_ARGUMENT = 24_000
"""Characters. Linux refuses an argument of more than 128 KiB, and quoting makes the prompt longer."""


class CommandAgent:
    remembers = False
    cost = 0.0

    def __init__(self, program: Program) -> None:
        self.started = program.started()
        self._program = program

    async def take_turn(self, prompt: str, turn: Turn) -> Finish:
        words, prompt = self._program.spec.argv, encodable(prompt)
        argv = [word.replace(PROMPT, clip(prompt, _LONGEST_ARGUMENT)) for word in words]
        async with self._program.running(argv) as process:
            if not any(PROMPT in word for word in words):
                process.stdin.write(prompt.encode())
            process.stdin.close()
            await self._follow(process, turn)
            if (await process.wait()).code != 0:
                raise await self._program.exit_error()
        return "stop"

    async def interrupt(self, turn: Turn) -> bool:
        """Cancelling `take_turn` has ended the program."""
        return True

    def steer(self, text: str, on_answer: Callable[[bool], None]) -> bool:
        return False

    async def _follow(self, process: Process, turn: Turn) -> None:
        """Output on either stream, a changed file and a busy model are all signs of life."""
        showing = asyncio.create_task(self._show_output(process, turn))
        try:
            while not (await asyncio.wait([showing], timeout=min(_LOOK_SECONDS, turn.patience)))[0]:
                if await turn.look_at_files() or turn.model_is_busy:
                    self._program.heard(b"")
                if time.monotonic() - self._program.last_heard > turn.patience:
                    raise self._program.hang_error(turn.patience)
        finally:
            showing.cancel()
            await asyncio.wait([showing])

    async def _show_output(self, process: Process, turn: Turn) -> None:
        """The end of a long output is where an agent says what it did, so its middle is left out."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        shown = 0
        left_out = 0
        end = ""
        try:
            while chunk := await process.stdout.read(65_536):
                self._program.heard(chunk)
                text = decoder.decode(chunk)
                if shown < _SHOWN_START:
                    await turn.say(text)
                    shown += len(text)
                else:
                    end += text
                    left_out += max(len(end) - _SHOWN_END, 0)
                    end = end[-_SHOWN_END:]
        finally:
            if end:
                await turn.say(f"\n[… {left_out:,} characters left out …]\n{end}" if left_out else end)
        await process.wait()
