"""Small made-up sessions, for tests of whatever reads them."""

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, ModelInfo, Reply, Sampling, Timing, ToolSchema, Usage
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import CheckResult, CommandRun, Failure, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Job, Settings
from tether_tui.session import store
from tether_tui.session.log import encode_log

GATE = "python3 -m unittest -q"
TEST = "test_prices.PricesTest.test_total_with_tax"
STARTED = 1_800_000_000.0
BUG = "return sum(prices) * rate"
FIX = "return sum(prices) * (1 + rate)"

_TIMING = Timing(reading=0.5, writing=1.0)
_FAILURE = Failure(TEST, "AssertionError", "6.0 != 36.0")
RED = GateResult(
    "red", (CommandRun(GATE, 1, 0.1, "unittest", 1, 2, {TEST: "failed"}, (_FAILURE,), "FAILED"),)
)
GREEN = GateResult(
    "green",
    (CommandRun(GATE, 0, 0.1, "unittest", 2, 2, {TEST: "passed"}, output="OK"),),
    checks=(
        CheckResult("tests untouched", "passed"),
        CheckResult("special-casing", "not_checked", "no calls seen"),
    ),
)


def opening(id="k3v9x2", *, model="ollama/small", goal="Fix the tax.", started=STARTED, **fields):
    settings = Settings(model=model, verify=(GATE,))
    return [
        ev.SessionStarted(ev.FORMAT, id, Job(goal, "/home/ada/prices"), settings, started, "0.1.0", **fields),
        ev.SandboxChosen("bwrap", True),
        ev.GateFinished("baseline", RED),
        ev.ModelPrepared(ModelInfo(model)),
        ev.StrategyChosen("agent"),
        ev.ConversationStarted("Be brief.", goal, (ToolSchema("bash", "Run it.", {"type": "object"}),)),
    ]


def step(name, arguments, result="ok", *, text="", changes=(), timing=_TIMING):
    call = Call("call00001", name, arguments)
    return [
        ev.StepStarted(Sampling(0.2, 1.0)),
        ev.ReplyFinished(Reply(text, calls=(call,), usage=Usage(100, 20), timing=timing)),
        ev.CallStarted(call),
        *changes,
        ev.CallFinished(call.id, result, result),
    ]


def edit(new=FIX, gate=GREEN, text="The rate is multiplied, not added."):
    hunks = f"@@ -1,2 +1,2 @@\n def total(prices, rate):\n-    {BUG}\n+    {new}\n"
    diffs = (FileDiff("prices.py", "modified", hunks, 1, 1),)
    changes = [ev.FilesChanged(new, diffs, diffs)]
    arguments = {"path": "prices.py", "old": BUG, "new": new}
    return [*step("edit", arguments, "+1 -1", text=text, changes=changes), ev.GateFinished("step", gate)]


def ending(reason="verified", message="", remedy=""):
    return [ev.SessionEnded(Verdict(reason, message, remedy))]


def stamped(events):
    """With steps as a journal would give them, and a quarter of a second to each event."""
    result, number = [], 0
    for index, event in enumerate(events):
        number += isinstance(event, ev.StepStarted) and not event.again
        result.append(replace(event, at=index / 4, step=number))
    return result


def fixed(id="k3v9x2", **details):
    """A session that looks at the bug and fixes it."""
    return stamped(
        [*opening(id, **details), *step("bash", {"command": "cat prices.py"}, BUG), *edit(), *ending()]
    )


def save(events):
    """Put a session in the state folder, as if it had run. Returns its id."""
    id = events[0].id
    store.session_folder(id).mkdir(parents=True, exist_ok=True)
    store.log_path(id).write_bytes(encode_log(events))
    return id
