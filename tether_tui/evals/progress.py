"""An eval's progress without a screen: a line for each run, and a bar."""

import time
from typing import TextIO

from tether_tui.core.text import one_line
from tether_tui.evals.report import MARKS, outcome_text
from tether_tui.evals.results import Results, RunRecord

_BAR = 20
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """On a terminal the bar stays beneath the lines. In a file, each line carries its own."""

    def __init__(self, results: Results, stream: TextIO) -> None:
        self._plan = results.plan
        self._stream = stream
        self._redraws = stream.isatty()
        self._total = len(results.plan.cells())
        self._done = self._done_before = sum(run.judged for run in results.runs)
        self._began = time.monotonic()
        self._draw_bar()

    def add(self, run: RunRecord) -> None:
        self._done += 1
        cell = run.cell
        trial = f" #{cell.trial}" if self._plan.trials > 1 else ""
        what = f"{one_line(cell.task_id)}{trial}  {one_line(cell.entrant.name)}  {outcome_text(run)}"
        session = f"  {run.result.seconds:.0f} s  {run.result.id}" if run.result.id else ""
        lead = _ERASE_LINE if self._redraws else f"{self._bar()}  "
        self._write(f"{lead}{MARKS[run.outcome]} {what}{session}\n")
        self._draw_bar()

    def close(self) -> None:
        self._write(_ERASE_LINE if self._redraws else "")

    def _bar(self) -> str:
        filled = _BAR * self._done // max(self._total, 1)
        return f"[{'#' * filled:-<{_BAR}}] {self._done:>{len(str(self._total))}}/{self._total}"

    def _draw_bar(self) -> None:
        if not self._redraws:
            return
        fresh = self._done - self._done_before
        minutes = (time.monotonic() - self._began) / fresh * (self._total - self._done) / 60 if fresh else 0
        self._write(self._bar() + (f"  about {minutes:.0f} min left" if minutes >= 1 else ""))

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
