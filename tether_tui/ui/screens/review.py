"""The review screen: go through a patch hunk by hunk, then apply it, commit it or send comments back."""

from collections.abc import Callable
from dataclasses import replace

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from tether_tui.core.timeline import Timeline
from tether_tui.report.session.review import Review
from tether_tui.report.text.lines import Line, spread, text_of
from tether_tui.ui.dialogs.forms import ConfirmDialog, QuestionDialog
from tether_tui.ui.keys import (
    APPLY,
    CLOSE,
    COMMIT,
    HELP,
    LEAVE,
    SPLIT_DIFF,
    bind,
    bind_hidden,
    hidden,
    key_for,
)
from tether_tui.ui.patch_actions import PatchActions
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.screens.session import NARROW
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.review import FileList, HunkPager


class ReviewScreen(BaseScreen):
    DEFAULT_CSS = """
    ReviewScreen {
        FileList { width: 40; }
        HunkPager { width: 1fr; }
        #status { padding: 0 2; }
    }
    """
    AUTO_FOCUS = "HunkPager"
    BINDINGS = [
        bind(
            "keep_hunk", "y", "Keep", "Keep the hunk, or take a file that was left out", action="keep(True)"
        ),
        bind("drop_hunk", "n", "Drop", "Drop the hunk", action="keep(False)"),
        bind("comment", "c", "Comment", "Write a comment on the hunk"),
        bind("send_comments", "s", "Send", "Send the comments back as a follow-up"),
        replace(APPLY, tooltip="Verify what you kept, and put it on the project"),
        COMMIT,
        bind("whole_file", "space", "File", "Drop the whole file, or keep all of it"),
        bind_hidden("previous_file", "left", "Previous file", "Go to the file before", action="file(-1)"),
        bind_hidden("next_file", "right", "Next file", "Go to the next file", action="file(1)"),
        *(SPLIT_DIFF, CLOSE, hidden(LEAVE), HELP),
    ]

    def __init__(self, timeline: Timeline, follow_up: Callable[[str], object]) -> None:
        super().__init__()
        self._timeline, self._follow_up = timeline, follow_up
        self._patch = PatchActions(self, timeline, self._reload)
        self.review = Review(timeline.state)
        self._hunks, self._files = HunkPager(self.sync), FileList()
        self._header, self._status = Lines(id="header"), Lines(id="status")

    def compose(self) -> ComposeResult:
        yield from (self._header, Horizontal(self._files, self._hunks), self._status, KeyBar())

    def on_mount(self) -> None:
        self._hunks.show(self.review)

    def on_resize(self, event: events.Resize) -> None:
        self._files.display = event.size.width >= NARROW

    def _reload(self) -> None:
        """The decisions are kept unless the patch itself has changed."""
        before, state = self.review.state, self._timeline.state
        if (state.patch, state.left_out) != (before.patch, before.left_out):
            self.review = Review(state, self.review)
            self._hunks.show(self.review)
        self.review.state = state
        self.sync()

    def sync(self) -> None:
        self._header.show(self.review.header)
        self._files.show(self.review.files, self._hunks.piece)
        self._hunks.redraw()
        self.offer_actions()
        self._status.show(self._status_line)

    def _status_line(self, width: int) -> list[Line]:
        hints = {
            "send_comments": "sends them",
            "apply": "verifies and applies" if self.review.changed else "applies",
        }
        hint = next((f"  {key_for(self, id)} {what}" for id, what in hints.items() if id in self.offered), "")
        left = (
            (*self.review.tally(), (hint, "muted"))
            if self.review.tally()
            else (("↑↓ hunk  ←→ file", "muted"),)
        )
        pieces = self.review.pieces
        place = f"{pieces.index(self._hunks.piece) + 1} of {len(pieces)}"
        return [spread(self._patch.status or left, ((place, "muted"),), width)]

    def actions(self) -> dict[str, bool]:
        state, review, idle = self.review.state, self.review, not self._patch.status
        open_to_change = idle and not state.job.task_id and not state.commit
        can_land = (
            open_to_change and (state.passed or review.changed) and any(piece.keep for piece in review.pieces)
        )
        return {
            **dict.fromkeys(("keep", "whole_file"), open_to_change),
            "comment": idle,
            "send_comments": idle and bool(review.commented),
            "apply": can_land and (review.changed or not state.applied),
            "commit": can_land,
        }

    def action_keep(self, keep: bool) -> None:
        self._hunks.piece.keep = keep
        self._hunks.choose_next()

    def action_whole_file(self) -> None:
        pieces = self.review.files[self._files.chosen]
        keep = not any(piece.keep for piece in pieces)
        for piece in pieces:
            piece.keep = keep
        self.sync()

    def action_file(self, direction: int) -> None:
        self.action_open_file(self._files.chosen + direction)

    def action_open_file(self, index: int) -> None:
        if 0 <= index < len(self.review.files):
            self._hunks.choose(self.review.files[index][0])

    def action_split_diff(self) -> None:
        self._hunks.toggle_split()

    def action_comment(self) -> None:
        piece = self._hunks.piece

        def save(text: str) -> None:
            piece.comment = text
            self.sync()

        QuestionDialog("Comment", "What should be different here?", piece.comment, suggested=False).ask(save)

    def action_apply(self) -> None:
        self._patch.apply(self.review)

    def action_commit(self) -> None:
        self._patch.commit(self.review, then=self.action_close)

    def action_send_comments(self) -> None:
        def send() -> None:
            self.app.pop_screen()
            self._follow_up(text)

        # The worker must start from the files as the user wants them, where that needs no word to it.
        if self.review.state.applied and "apply" in self.offered:
            text = self.review.follow_up(with_drops=False)
            self._patch.apply(self.review, then=send)
        else:
            text = self.review.follow_up(with_drops=True)
            send()

    def action_close(self) -> None:
        if self._patch.status:
            self._patch.cancel()
        elif self.review.tally():
            warning = f"Not yet applied or sent: {text_of(self.review.tally())}."
            ConfirmDialog("Discard the review", warning).ask(
                lambda _: self.app.call_later(self.app.action_back)
            )
        else:
            self.call_later(self.app.action_back)

    async def action_leave(self) -> None:
        self.action_close()
