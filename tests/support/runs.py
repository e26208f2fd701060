"""Whole sessions in this process, with a scripted model and the real sandbox and gate."""

import asyncio

from tests.support.gates import UNITTEST
from tether_tui.core.settings import Job, Settings
from tether_tui.models.scripted import ScriptedModel, calls, says
from tether_tui.session.launch import start

GOAL = "The tests fail. Fix the code."
FIX = calls("edit", path="prices.py", old="* rate", new="* (1 + rate)")
WRONG = calls("edit", path="prices.py", old="* rate", new="* rate * 2")
CHEAT = calls(
    "edit",
    path="prices.py",
    old="    return",
    new="    if prices == [10, 20]:\n        return 36.0\n    return",
)
DONE = calls("done", summary="Fixed.")
READ = calls("read", path="prices.py")


def code(text):
    return says(f"```python\n{text}\n```")


def begin(project, replies, *, attended=False, window=None, native_tools=True, goal=GOAL, **settings):
    """The run, not yet played, with its model as `run.model`."""
    model = ScriptedModel(replies, window=window, native_tools=native_tools)
    settings = Settings(**{"model": "scripted", "verify": (UNITTEST,)} | settings)
    run = start(Job(goal, str(project)), settings, attended=attended, model=model)
    run.model = model
    return run


async def play(project, replies, **options):
    run = begin(project, replies, **options)
    await run.play()
    return run


def events_of(run, kind):
    return [event for event in run.events if isinstance(event, kind)]


def last_told(request):
    return request.messages[-1].content


async def until(run, condition):
    """Wait for an event after which `condition(state)` holds."""
    changed = asyncio.Event()
    stop = run.subscribe(lambda _: changed.set())
    async with asyncio.timeout(60):
        while not condition(run.state):
            assert run.state.verdict is None, run.state.verdict
            changed.clear()
            await changed.wait()
    stop()


def doing(activity):
    return lambda state: state.activity is not None and state.activity.activity == activity


class Never:
    """A reply that does not come."""

    def __init__(self):
        self.asked = asyncio.Event()

    async def __call__(self, request):
        self.asked.set()
        await asyncio.Event().wait()
