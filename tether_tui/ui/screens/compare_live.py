"""Several models at work on one job, side by side."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from textual.app import ComposeResult

from tether_tui.core import steering
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.report.compare.evidence import survivors
from tether_tui.session.cross_examination import cross_examine_sessions, needs_cross_examination
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path
from tether_tui.ui.feeds import Follower, Player
from tether_tui.ui.host import app_of
from tether_tui.ui.keys import ABORT, LEAVE, NUDGE, NUDGE_NOW, QUIT, REPLAY, bind, hidden
from tether_tui.ui.live_actions import refusals
from tether_tui.ui.prompt_history import earlier_prompts
from tether_tui.ui.screens.side_by_side import BINDINGS, SideBySide
from tether_tui.ui.widgets.columns import SCOREBOARD
from tether_tui.ui.widgets.controls import Controls
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.prompt import PromptBox


class _Box(PromptBox):
    BINDINGS = [NUDGE]


class LiveCompareScreen(SideBySide):
    AUTO_FOCUS = "PromptBox"
    BINDINGS = [
        hidden(NUDGE_NOW),
        bind("nudge_all", "ctrl+b", "Nudge all", "Queue what you typed for every session that is running"),
        ABORT,
        bind("abort_all", "f8", "Abort all", "End every session at once"),
        *(*BINDINGS, REPLAY, LEAVE, QUIT),
    ]

    def __init__(
        self,
        feeds: Sequence[Feed],
        *,
        owned: bool = True,
        on_error: Callable[[TetherError], None] = lambda _: None,
    ) -> None:
        """Quitting aborts `owned` feeds. `on_error` is told at the end what stopped each one that failed."""
        self._owned, self._on_error = owned, on_error
        self._followers = [Follower(feed, self.sync) for feed in feeds]
        super().__init__([follower.timeline for follower in self._followers])
        self._box = _Box(
            history=partial(earlier_prompts, self.timelines[0].state.job.project, self.timelines)
        )
        self._controls = Controls(self._box, "nudge nudge_all apply undo trace replay abort abort_all")
        self._players: list[Player] = []
        self._over = False
        self._examining = False

    def compose(self) -> ComposeResult:
        yield from (self.columns, self._controls, KeyBar())

    def on_mount(self) -> None:
        for follower in self._followers:
            follower.start()
        self._players = [app_of(self).play(follower.feed, owned=self._owned) for follower in self._followers]
        self.sync()

    async def on_unmount(self) -> None:
        for follower in self._followers:
            follower.stop()
        for player in self._players:
            if not self._owned:
                await player.stop()
            if player.error:
                self._on_error(player.error)

    @property
    def _unfinished(self) -> list[int]:
        return [lane.index for lane in self.lanes if not (lane.state.verdict or lane.lost)]

    def sync(self) -> None:
        lanes = [
            source.at(len(follower.timeline), now=follower.now, lost=player.ended)
            for source, follower, player in zip(self.sources, self._followers, self._players, strict=True)
        ]
        self.show_lanes(lanes, [len(timeline) for timeline in self.timelines])
        chosen = lanes[self.columns.chosen]
        hint = (
            f"tell {chosen.letter} something…"
            if chosen.index in self._unfinished
            else f"{chosen.letter} has ended"
        )
        if not self._unfinished and not self._over:
            self._finish()
        if self._examining:
            hint = "running each patch against the others' tests…"
        self._controls.show(self.offered, hint, self.refusals())
        # While the box holds text it keeps the focus, or the next letter typed would be a command.
        if self._over and not (self._box.text or self._box.disabled):
            self._box.disabled = True
            self.focus_pane()

    def _finish(self) -> None:
        self._over = True
        self._choose_the_best()
        self.app.bell()
        if self._owned and needs_cross_examination([lane.state for lane in self.lanes]):
            self._examining = True
            self.run_worker(self._cross_examine())

    async def _cross_examine(self) -> None:
        app = app_of(self)
        ids = [timeline.state.id for timeline in self.timelines]
        with app.showing_errors():
            for id in ids:
                await app.released(id)
            await cross_examine_sessions(ids)
            for id, timeline in zip(ids, self.timelines, strict=True):
                timeline.events += read_log(log_path(id))[len(timeline) :]

        self._examining = False
        self.sync()
        # The user may be about to apply the chosen patch, so the cursor leaves only one that has fallen.
        standing = [lane.index for lane in survivors(self.lanes)]
        if standing and self.columns.chosen not in standing:
            self._choose_the_best()

    def _choose_the_best(self) -> None:
        lanes = survivors(self.lanes) or self.lanes
        verified = [lane for lane in lanes if lane.state.status == "completed"]
        best = min(verified, key=lambda lane: lane.own_time).index if verified else None
        self.columns.choose(lane=best, view=SCOREBOARD)

    def actions(self) -> dict[str, bool]:
        running = self._unfinished
        return {
            **super().actions(),
            **dict.fromkeys(("nudge", "nudge_now", "abort"), self.columns.chosen in running),
            **dict.fromkeys(("nudge_all", "abort_all"), bool(running)),
            "replay": not running,
            "leave": not (running and self._owned),
            "trace": True,
        }

    def refusals(self) -> dict[str, str]:
        return refusals(self.lanes[self.columns.chosen].state) if self.lanes else {}

    def _steer(self, lanes: Iterable[int], request: steering.Steer) -> None:
        for index in lanes:
            self._followers[index].feed.steer(request)

    def _nudge(self, lanes: Iterable[int], *, now: bool = False) -> None:
        if text := self._box.prompt:
            self._box.prompt = ""
            self._steer(lanes, steering.Nudge(text, now))
        self.set_focus(self._box)

    def action_nudge(self) -> None:
        self._nudge([self.columns.chosen])

    def action_nudge_now(self) -> None:
        self._nudge([self.columns.chosen], now=True)

    def action_nudge_all(self) -> None:
        self._nudge(self._unfinished)

    def action_abort(self) -> None:
        self._steer([self.columns.chosen], steering.Abort())

    def action_abort_all(self) -> None:
        self._steer(self._unfinished, steering.Abort())

    def action_replay(self) -> None:
        from tether_tui.ui.screens.compare import CompareScreen

        self.app.push_screen(CompareScreen([timeline.events for timeline in self.timelines]))
