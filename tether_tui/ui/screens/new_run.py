"""The form with a new job's options."""

import asyncio
from functools import partial
from os.path import abspath, expanduser
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Checkbox, Input, OptionList

from tether_tui.config.agents import installed_agents
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.settings import JobKind
from tether_tui.core.text import one_line
from tether_tui.evals.task import DEFAULT_PROMPT
from tether_tui.report.home.preview import JOBS, job_at, job_beside, job_choice
from tether_tui.report.text.lines import Line, fit, prose, span
from tether_tui.session.comparison import AGENT_PREFIX
from tether_tui.ui.dialogs.base import Dialog, field
from tether_tui.ui.draft import Draft, best_worker, offered_models, usual_gate
from tether_tui.ui.keys import CONFIRM
from tether_tui.ui.widgets.completion import PathBox
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.paint import Lines, paragraph

_NO_MODELS = "No server offered a model. `tether setup` gets one ready."


class Tick(Checkbox):
    BUTTON_INNER = "·"
    BINDINGS = [Binding("enter", "screen.confirm", show=False)]

    def watch_value(self) -> None:
        """The stock box tells on from off by colour alone."""
        self.BUTTON_INNER = "✓" if self.value else "·"
        super().watch_value()


class _GoalBox(PathBox):
    BINDINGS = [Binding("enter", "screen.confirm", show=False)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """The arrows choose the worker, unless they are of use in the box."""
        if action in ("up", "down", "cursor_up", "cursor_down"):
            return self.completing or self.wrapped_document.height > 1
        return super().check_action(action, parameters)


class _JobChoice(Lines, can_focus=True):
    BINDINGS = [Binding("left", "turn(-1)", show=False), Binding("right,space", "turn(1)", show=False)]

    def __init__(self, job: JobKind) -> None:
        super().__init__(self._lines, id="job")
        self.job = job

    def _lines(self, width: int) -> list[Line]:
        return [fit((*job_choice(self.job), span(f" {JOBS[self.job]}", "muted")), width)]

    def action_turn(self, direction: int) -> None:
        self.job = job_beside(self.job, direction)
        self.show(self._lines)

    def on_click(self, event: events.Click) -> None:
        self.job = job_at(event.x) or self.job
        self.show(self._lines)


class NewRunDialog(Dialog[tuple[Draft, Feed]]):
    """Answers with the choices, and the run, not yet playing. What is refused is said in the form."""

    DEFAULT_CSS = """
    NewRunDialog {
        #frame { width: 90; max-height: 100%; padding: 0 2; overflow-y: auto; }
        OptionList, Checkbox, Lines { margin-left: 9; background: $background; }
        OptionList { max-height: 3; margin: 0 0 1 10; scrollbar-size: 1 1; color: $muted; }
        Lines { padding-left: 1; }
        #job { width: 1fr; margin: 0; padding: 0; &:focus { background: $panel; } }
        TextBox { padding: 0 1 !important; }
    }
    """
    AUTO_FOCUS = "#goal"
    HEADING = "New job"
    BUTTONS = {"confirm": "Start", "close": "Cancel"}
    BINDINGS = [
        CONFIRM,
        Binding("up", "model(-1)", show=False),
        Binding("down", "model(1)", show=False),
    ]

    def __init__(self, draft: Draft, goal: str) -> None:
        super().__init__()
        self._goal = _GoalBox(draft.project, "What should be done?", id="goal")
        self._first_goal = goal
        self._job = _JobChoice(draft.job)
        self._project = TextBox(str(draft.project), "The project's folder")
        self._gate = TextBox(draft.gate, "The command that runs the tests")
        self._model = TextBox(draft.worker, "provider/name, or agent:NAME", suggested=True)
        self._apply = Tick("Apply the patch once it is verified", draft.apply, compact=True)
        self._approve = Tick("Ask before each command and edit", draft.approve, compact=True)
        self._write_test = Tick("No test fails yet: have one written first", draft.write_test, compact=True)

        self._offers = OptionList(compact=True)
        self._offers.can_focus = False
        self._problem = Lines()
        self._about_models = paragraph("◐ Asking the server for its models", "muted")
        self._models: list[str] = []
        self._guess = draft.gate
        self._guessed_for = draft.project

    def body(self) -> ComposeResult:
        yield field("Goal", self._goal)
        yield self._goal.menu
        yield field("Job", self._job)
        yield field("Project", self._project)
        yield field("Gate", self._gate)
        yield field("Worker", self._model)
        yield from (self._about_models, self._offers)
        yield from (self._apply, self._approve, self._write_test)
        yield self._problem

    def on_mount(self) -> None:
        self._goal.prompt = self._first_goal
        self.run_worker(self._find_models(), group="models")

    async def _find_models(self) -> None:
        agents = [AGENT_PREFIX + name for name in await asyncio.to_thread(installed_agents)]
        models = await offered_models()
        self._models = [*models, *agents]

        worker = best_worker(self._model.text, models)
        if worker != self._model.text:
            self._model.text = worker

        about = f"↑↓ choose from {len(self._models)}" if models else _NO_MODELS
        self._about_models.show(partial(prose, about, roles="muted" if models else "warn"))
        self._list_models()

    def _list_models(self) -> None:
        chosen = self._model.text
        self._offers.set_options(Content(f"{'○●'[name == chosen]} {one_line(name)}") for name in self._models)
        self._offers.highlighted = self._models.index(chosen) if chosen in self._models else None

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.input is self._project and self._folder != self._guessed_for:
            self._guessed_for = self._folder
            self._goal.project = self._folder
            self.run_worker(self._guess_gate(self._folder), group="gate")
        elif message.input is self._model and self._models:
            self._list_models()

    async def _guess_gate(self, folder: Path) -> None:
        """The guess follows the folder, until the person writes a gate of their own."""
        guess = await asyncio.to_thread(usual_gate, folder)
        if folder == self._folder and self._gate.text == self._guess:
            self._guess = guess
            self._gate.text = guess

    @property
    def _folder(self) -> Path:
        return Path(abspath(expanduser(self._project.text)))

    def action_model(self, direction: int) -> None:
        (self._offers.action_cursor_down if direction > 0 else self._offers.action_cursor_up)()
        self._offers.action_select()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self._model.text = self._models[message.option_index]

    def action_confirm(self) -> None:
        draft = Draft(
            project=self._folder,
            job="fix" if self._write_test.value else self._job.job,
            worker=self._model.text,
            gate=self._gate.text,
            apply=self._apply.value,
            approve=self._approve.value,
            write_test=self._write_test.value,
        )
        # Only the red tests can stand in for a goal.
        goal = self._goal.prompt
        if not goal and draft.job == "fix" and not draft.write_test:
            goal = DEFAULT_PROMPT

        try:
            self.dismiss((draft, draft.start(goal)))
        except (TetherError, OSError) as error:
            self._problem.show(partial(prose, f"\n✗ {error}", roles="bad"))
