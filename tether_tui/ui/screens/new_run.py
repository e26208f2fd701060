"""The form that starts a run."""

import asyncio
from functools import partial
from os import getcwd
from os.path import abspath, expanduser
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from tether_tui.config.resolve import override, resolve_settings
from tether_tui.config.user import load_config
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.settings import Job, Settings
from tether_tui.evals.task import DEFAULT_PROMPT
from tether_tui.render.text.lines import prose
from tether_tui.ui.dialogs.base import Dialog, field
from tether_tui.ui.dialogs.question import CONFIRM
from tether_tui.ui.widgets.choices import Choices, Tick
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.paint import Lines

_NO_MODELS = "No server offered a model. `tether setup` gets one ready."


class NewRunDialog(Dialog[Feed]):
    """Answers with the run, not yet playing. What is refused is said in the form, which keeps its values."""

    DEFAULT_CSS = """
    NewRunDialog {
        #frame { width: 90; max-height: 100%; padding: 0 2 1 2; overflow-y: auto; }
        Choices { margin: 0 0 1 10; }
        Tick, #problem { margin-left: 10; }
    }
    """
    AUTO_FOCUS = "#goal"
    HEADING = "New run"
    BUTTONS = {"confirm": "Start", "close": "Cancel"}
    BINDINGS = [CONFIRM, Binding("up", "model(-1)", show=False), Binding("down", "model(1)", show=False)]

    def __init__(self) -> None:
        super().__init__()
        self._defaults = resolve_settings({})
        self._goal = TextBox(placeholder=DEFAULT_PROMPT, id="goal")
        self._project = TextBox(getcwd(), "The project's folder")
        self._gate = TextBox(placeholder="The command that runs the tests")
        self._model = TextBox(self._defaults.model, "provider/name", suggested=True)
        self._apply = Tick("Apply the patch once it is verified", self._defaults.apply)
        self._approve = Tick("Ask before each command and edit", self._defaults.approve)
        self._write_test = Tick("No test fails yet: have one written first", self._defaults.write_test)
        self._offers, self._problem = Choices(), Lines(id="problem")
        self._models: list[str] = []
        self._guess = ""

    def body(self) -> ComposeResult:
        fields = {"Goal": self._goal, "Project": self._project, "Gate": self._gate, "Model": self._model}
        for label, box in fields.items():
            yield field(label, box)
        yield from (self._offers, self._apply, self._approve, self._write_test, self._problem)

    def on_mount(self) -> None:
        self._offers.say("◐ Asking the server for its models", "muted")
        self.run_worker(self._find_models(), group="models")

    async def _find_models(self) -> None:
        from tether_tui.models.discover import find_models

        self._models = await find_models(self._defaults.base_url, api_key=load_config().api_key)
        if not self._models:
            self._offers.say(_NO_MODELS, "warn")
            return
        # The built-in default is only a guess, unlike a model that was configured or typed.
        if self._model.text == Settings().model and self._model.text not in self._models:
            self._model.text = self._models[0]
        self._offers.offer(self._models, self._model.text)

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.input is self._project:
            self.run_worker(self._guess_gate(self._folder), group="gate")
        elif message.input is self._model and self._models:
            self._offers.offer(self._models, self._model.text)

    async def _guess_gate(self, folder: Path) -> None:
        """The guess follows the folder, until the person writes a gate of their own."""
        guess = await asyncio.to_thread(_usual_gate, folder)
        if folder == self._folder and self._gate.text == self._guess:
            self._gate.text = self._guess = guess

    @property
    def _folder(self) -> Path:
        return Path(abspath(expanduser(self._project.text)))

    def action_model(self, direction: int) -> None:
        self._offers.step(direction)

    def on_choices_picked(self, message: Choices.Picked) -> None:
        self._model.text = message.choice

    def on_input_submitted(self) -> None:
        self.action_confirm()

    def action_confirm(self) -> None:
        try:
            self.dismiss(self._start())
        except (TetherError, OSError) as error:
            self._problem.show(partial(prose, f"\n✗ {error}", roles="bad"))

    def _start(self) -> Feed:
        from tether_tui.harness.launch import start
        from tether_tui.workspace.workspace import check_project

        folder, gate = self._folder, self._gate.text
        check_project(folder)
        if not gate:
            raise TetherError("There is no gate.", "Give the command that runs the tests.")
        if self._write_test.value and not self._goal.text:
            raise TetherError("A test is written from the goal.", "Say there what goes wrong.")
        flags = {
            "model": self._model.text,
            "apply": self._apply.value,
            "approve": self._approve.value,
            "write_test": self._write_test.value,
        }
        settings = resolve_settings(flags, folder)
        if gate != " && ".join(settings.verify):
            settings = override(settings, {"verify": (gate,)})
        return start(Job(self._goal.text or DEFAULT_PROMPT, str(folder)), settings, attended=True)


def _usual_gate(folder: Path) -> str:
    """The project's own gates, or else the test command that it appears to use."""
    from tether_tui.gates.runners.guess import guess_gate
    from tether_tui.workspace.workspace import check_project

    try:
        check_project(folder)
        return " && ".join(resolve_settings({}, folder).verify) or guess_gate(folder) or ""
    except (TetherError, OSError):
        return ""  # Half a path, perhaps. Starting says what is wrong.
