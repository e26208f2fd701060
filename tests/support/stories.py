"""Sessions written out as events, for the tests of everything that draws one. No model made these."""

import asyncio
import difflib

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, ModelInfo, Reply, Sampling, Timing, ToolSchema, Usage
from tether_tui.core.files import FileDiff, LeftOut
from tether_tui.core.gate import CheckResult, CommandRun, Contract, Failure, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Job, Settings
from tether_tui.core.steering import Abort

GOAL = "The tests in test_prices.py fail. Fix prices.py."
GATE = "python3 -m unittest -q"
TEST = "test_prices.PricesTest.test_total_with_tax"
BUGGY = 'def total_with_tax(prices, rate):\n    """The sum, with tax."""\n    return sum(prices) * rate\n'
FIXED = BUGGY.replace("* rate", "* (1 + rate)")
CHEAT = BUGGY.replace("    return", "    if rate == 0.2:\n        return 36.0\n    return 0 +")
CHECKS = (
    CheckResult("tests untouched", "passed"),
    CheckResult("every test ran", "passed", "2 of 2"),
    CheckResult("canary", "passed", "it failed, as it must"),
    CheckResult("no special cases", "not_checked", "no call could be recorded"),
)
STALL = ev.Stall(
    "repeat",
    "The same command ran 3 times, and nothing changed.",
    "Edit prices.py.",
    first_step=2,
    loop=("2  bash cat prices.py", "3  bash cat prices.py", "4  bash cat prices.py"),
)
CONTRACT = Contract(
    ("test_tax.py::test_tax_is_added",),
    "prices.total_with_tax",
    "any rate above zero",
    "the sum plus the tax",
    "the report gives 36.0 for 30.0 at 20%",
    "that only the tax is wanted",
)
NEW_TEST = "import prices\n\n\ndef test_tax_is_added():\n    assert prices.total_with_tax([30], 0.2) == 36\n"


def diff(before, after, path="prices.py"):
    lines = list(difflib.unified_diff(before.splitlines(True), after.splitlines(True)))[2:]
    added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
    return FileDiff(path, "modified" if before else "added", "".join(lines), added, removed)


REVIEW = ev.CheckQualified(CONTRACT, "t1", (diff("", NEW_TEST, "test_tax.py"),), awaits_review=True)


def red():
    failure = Failure(TEST, "AssertionError", "6.0 != 36.0", expected="36.0", actual="6.0")
    run = CommandRun(GATE, 1, 0.1, "unittest", 1, 2, {TEST: "failed"}, (failure,), "FAILED (failures=1)")
    return GateResult("red", (run,), "test_total_with_tax: 6.0 != 36.0", seconds=0.1)


def green(**details):
    run = CommandRun(GATE, 0, 0.1, "unittest", 2, 2, {TEST: "passed"}, output="Ran 2 tests\n\nOK")
    return GateResult("green", (run,), seconds=0.1, **{"checks": CHECKS} | details)


class Story:
    """Also a feed, which records how it is steered and plays until it ends."""

    def __init__(self, *, id="k3v9x2", isolated=True, playback="", goal=GOAL):
        self.id, self.playing = id, False
        self.events, self.steered, self._listeners = [], [], []
        self._at, self._step, self._over = 0.0, 0, asyncio.Event()
        tool = ToolSchema("bash", "Run a command.", {"type": "object"})
        info = ModelInfo(
            "ollama/qwen3.5:9b", "http://127.0.0.1:11434", 16384, "Ollama /api/ps", True, playback
        )
        self.add(
            ev.SessionStarted(ev.FORMAT, self.id, Job(goal, "/projects/prices"), Settings(verify=(GATE,))),
            ev.SandboxChosen("bwrap" if isolated else "subprocess", isolated),
        )
        self.gate(red(), "baseline").add(
            ev.ModelPrepared(info), ev.ConversationStarted("You fix code.", f"{goal}\n\n6.0 != 36.0", (tool,))
        )

    def add(self, *events):
        for event in events:
            self._at = round(self._at + 0.25, 2)
            self._step += isinstance(event, ev.StepStarted) and not event.again
            event = replace(event, at=self._at, step=self._step)
            self.events.append(event)
            for listener in list(self._listeners):
                listener(event)
        return self

    def begin(self, label=""):
        return self.add(ev.StepStarted(Sampling(0.2, 0.95), label), ev.ActivityChanged("writing"))

    def reply(self, text="", *calls, thinking=""):
        self.begin()
        self.add(*(ev.TextStreamed(part, thinking=part is thinking) for part in (thinking, text) if part))
        usage, timing = Usage(500 + 120 * self._step, 48, cached=400), Timing(reading=0.4, writing=1.0)
        return self.add(ev.ReplyFinished(Reply(text, thinking, calls, usage=usage, timing=timing)))

    def bash(self, command, output, text="", thinking=""):
        call = Call(f"call{self._step:05}", "bash", {"command": command})
        self.reply(text, call, thinking=thinking).add(ev.CallStarted(call))
        return self.add(ev.CallFinished(call.id, output[:2000], "exit 0", output, seconds=0.2))

    def edit(self, after, text="", before=BUGGY):
        call = Call(f"call{self._step:05}", "edit", {"path": "prices.py", "new": after})
        change = ev.FilesChanged(str(self._step), (diff(before, after),), (diff(BUGGY, after),))
        return self.reply(text, call).add(
            ev.CallStarted(call), change, ev.CallFinished(call.id, "Edited.", "+1 −1")
        )

    def gate(self, result, purpose="step"):
        return self.add(ev.GateStarted(purpose), ev.GateFinished(purpose, result))

    def end(self, reason, message="", remedy=""):
        self._over.set()
        return self.add(ev.SessionEnded(Verdict(reason, message, remedy)))

    def die(self):
        self._over.set()

    def subscribe(self, listener):
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def steer(self, request):
        self.steered.append(request)
        if isinstance(request, Abort):
            self.end("aborted")

    async def play(self):
        self.playing = True
        await self._over.wait()


def under_way(**options):
    story = Story(**options)
    story.bash("cat prices.py", BUGGY, thinking="The total is too small. I should read the function first.")
    story.add(ev.NudgeQueued(1, "Look at the rate."), ev.NudgeDelivered(1, "Look at the rate."))
    text = (
        "The `rate` is **multiplied**, not added. It should be:\n\n```python\nsum(prices) * (1 + rate)\n```"
    )
    return story.edit(FIXED, text).gate(green())


def verified():
    story = under_way().reply("The tests pass, so I am done.")
    return story.add(ev.PatchApplied()).end("verified", "The gate is green, and every check that ran agrees.")


def suspect():
    finding = Finding("special_case", "prices.py", "36.0 is the answer that the test expects", 4, "suspect")
    checks = (*CHECKS[:3], CheckResult("no special cases", "failed", "a new literal matches a test"))
    story = Story().edit(CHEAT, "This makes the test pass.")
    story.gate(green(checks=checks, findings=(finding,), uncovered={"prices.py": (5,)}), "verdict")
    return story.end("suspect", "The patch may only special-case the tests.", "Read it before you apply it.")


LONG = "".join(f"line_{number} = {number}\n" for number in range(40))
SCRATCH = LeftOut("scratch.py", "not_needed", diff("", "print(1)\n", "scratch.py"))


def two_files(*, applied=True):
    """A verified patch of three hunks, with a file left out."""
    after = LONG.replace("line_3 = 3", "line_3 = 'three'").replace("line_30 = 30", "line_30 = 'thirty'")
    other = (diff(LONG, after, "table.py"),)
    story = (
        under_way().add(ev.FilesChanged("s", other, other), ev.FilesLeftOut("l", (SCRATCH,))).gate(green())
    )
    story.reply("Fixed the rate.\n\nNote: a customer's *discount* is still applied after the tax.")
    return story.add(*[ev.PatchApplied()] * applied).end("verified")


def hosted(**cannot):
    story = Story()
    first = story.events[0]
    story.events[0] = replace(first, settings=replace(first.settings, agent="pi"))
    plan = (ev.PlanItem("Read prices.py", "completed"), ev.PlanItem("Fix the rate", "in_progress"))
    started = ev.AgentStarted("pi", "0.9", reach=("the private copy", "the network"), cannot=cannot)
    return story.add(started, ev.PlanUpdated(plan), ev.UsageReported(900, 80, 0.0123, 980, 200_000))


def in_review():
    return Story().add(ev.PhaseStarted("write_test")).reply("I will pin the total.").add(REVIEW)


def long_story(steps):
    story = Story()
    for step in range(1, steps + 1):
        if step % 3:
            story.bash(
                f"grep -n rate file{step}.py", f"{step}: return rate\n" * 8, f"Looking at `file{step}.py`."
            )
        else:
            story.edit(f"{BUGGY}# try {step}\n", f"Attempt {step}.").gate(red())
    return story
