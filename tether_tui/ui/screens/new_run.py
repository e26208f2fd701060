"""The form that starts a run."""

import asyncio
from functools import partial
from os import getcwd
from os.path import abspath, expanduser
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Checkbox, Input, OptionList

from tether_tui.config.agents import installed_agents
from tether_tui.config.resolve import override, resolve_settings
from tether_tui.config.user import load_config
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.settings import Job, Settings
from tether_tui.core.text import one_line
from tether_tui.evals.task import DEFAULT_PROMPT
from tether_tui.report.text.lines import prose
from tether_tui.session.comparison import AGENT_PREFIX
from tether_tui.ui.dialogs.base import Dialog, field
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


class NewRunDialog(Dialog[Feed]):
    """Answers with the run, not yet playing. What is refused is said in the form, which keeps its values."""

    DEFAULT_CSS = """
    NewRunDialog {
        #frame { width: 90; max-height: 100%; padding: 0 2 1 2; overflow-y: auto; }
        OptionList, Checkbox, Lines { margin-left: 9; background: $background; }
        OptionList { max-height: 4; margin: 0 0 1 10; scrollbar-size: 1 1; color: $muted; }
        Lines { padding-left: 1; }
    }
    """
    AUTO_FOCUS = "#goal"
    HEADING = "New run"
    BUTTONS = {"confirm": "Start", "close": "Cancel"}
    BINDINGS = [
        CONFIRM,
        Binding("up", "model(-1)", show=False),
        Binding("down", "model(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._defaults = resolve_settings({})
        self._goal = _GoalBox(Path(getcwd()), DEFAULT_PROMPT, id="goal")
        self._project = TextBox(getcwd(), "The project's folder")
        self._gate = TextBox(placeholder="The command that runs the tests")
        self._model = TextBox(_worker(self._defaults), "provider/name, or agent:NAME", suggested=True)
        self._apply = Tick("Apply the patch once it is verified", self._defaults.apply, compact=True)
        self._approve = Tick("Ask before each command and edit", self._defaults.approve, compact=True)
        self._write_test = Tick(
            "No test fails yet: have one written first", self._defaults.write_test, compact=True
        )
        self._offers, self._problem = OptionList(compact=True), Lines()
        self._offers.can_focus = False
        self._about_models = paragraph("◐ Asking the server for its models", "muted")
        self._models: list[str] = []
        self._guess = ""

    def body(self) -> ComposeResult:
        fields = {"Goal": self._goal, "Project": self._project, "Gate": self._gate, "Worker": self._model}
        for label, box in fields.items():
            yield field(label, box)
            if box is self._goal:
                yield self._goal.menu
        yield from (
            self._about_models,
            self._offers,
            self._apply,
            self._approve,
            self._write_test,
            self._problem,
        )

    def on_mount(self) -> None:
        self.run_worker(self._find_models(), group="models")

    async def _find_models(self) -> None:
        from tether_tui.models.discover import find_models

        agents = [AGENT_PREFIX + name for name in await asyncio.to_thread(installed_agents)]
        models = await find_models(self._defaults.base_url, api_key=load_config().api_key)
        self._models = [*models, *agents]
        # The built-in default is only a guess, unlike a model that was configured or typed.
        # An agent is never chosen for the user: it may cost money, and it reaches the network.
        if models and self._model.text == Settings().model and self._model.text not in models:
            self._model.text = models[0]
        about = f"↑↓ choose from {len(self._models)}" if models else _NO_MODELS
        self._about_models.show(partial(prose, about, roles="muted" if models else "warn"))
        self._list_models()

    def _list_models(self) -> None:
        chosen = self._model.text
        self._offers.set_options(Content(f"{'○●'[name == chosen]} {one_line(name)}") for name in self._models)
        self._offers.highlighted = self._models.index(chosen) if chosen in self._models else None

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.input is self._project:
            self._goal.project = self._folder
            self.run_worker(self._guess_gate(self._folder), group="gate")
        elif message.input is self._model and self._models:
            self._list_models()

    async def _guess_gate(self, folder: Path) -> None:
        """The guess follows the folder, until the person writes a gate of their own."""
        guess = await asyncio.to_thread(_usual_gate, folder)
        if folder == self._folder and self._gate.text == self._guess:
            self._gate.text = self._guess = guess

    @property
    def _folder(self) -> Path:
        return Path(abspath(expanduser(self._project.text)))

    def action_model(self, direction: int) -> None:
        (self._offers.action_cursor_down if direction > 0 else self._offers.action_cursor_up)()
        self._offers.action_select()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self._model.text = self._models[message.option_index]

    def action_confirm(self) -> None:
        try:
            self.dismiss(self._start())
        except (TetherError, OSError) as error:
            self._problem.show(partial(prose, f"\n✗ {error}", roles="bad"))

    def _start(self) -> Feed:
        from tether_tui.session.launch import start
        from tether_tui.workspace.workspace import check_project

        folder, gate = self._folder, self._gate.text
        check_project(folder)
        if not gate:
            raise TetherError("There is no gate.", "Give the command that runs the tests.")
        if self._write_test.value and not self._goal.prompt:
            raise TetherError("A test is written from the goal.", "Say there what goes wrong.")
        is_agent = self._model.text.startswith(AGENT_PREFIX)
        flags = {
            "agent" if is_agent else "model": self._model.text.removeprefix(AGENT_PREFIX),
            "apply": self._apply.value,
            "approve": self._approve.value,
            "write_test": self._write_test.value,
        }
        settings = resolve_settings(flags, folder)
        if gate != " && ".join(settings.verify):
            settings = override(settings, {"verify": (gate,)})
        return start(Job(self._goal.prompt or DEFAULT_PROMPT, str(folder)), settings, attended=True)


def _worker(settings: Settings) -> str:
    return AGENT_PREFIX + settings.agent if settings.agent else settings.model


def _usual_gate(folder: Path) -> str:
    """The project's own gates, or else the test command that it appears to use."""
    from tether_tui.judge.runners.guess import guess_gate
    from tether_tui.workspace.workspace import check_project

    try:
        check_project(folder)
        return " && ".join(resolve_settings({}, folder).verify) or guess_gate(folder) or ""
    except (TetherError, OSError):
        return ""  # Half a path, perhaps. Starting says what is wrong.
