import pytest

from tether_tui.core.chat import Call
from tether_tui.core.events import CallFinished
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import CommandRun, Failure, GateResult
from tether_tui.workers.stall import StallWatch
from tether_tui.workers.step_records import StepRecord


def gate(passed=0, message="6 != 36"):
    return GateResult(
        "red", (CommandRun("t", 1, passed=passed, total=9, failures=(Failure("t", "", message),)),)
    )


def call(name, result, friction="", **arguments):
    return {"calls": [(Call("", name, arguments), CallFinished("", result, friction=friction))]}


def edit(line, **outcome):
    patch = (FileDiff("a.py", "modified", f"@@ -1 +1 @@\n-x = 1\n+{line}\n"),)
    return call("edit", "Edited.", path="a.py", new=line) | {"patch": patch, "gate": gate(**outcome)}


def watch(steps):
    stalls = StallWatch(gate())
    seen = [
        stalls.see(StepRecord(number, **{"finish": "stop"} | step)) for number, step in enumerate(steps, 1)
    ]
    return [level for level, _ in seen], seen[-1][1]


LOOPS = {
    "repeat": [call("bash", "a.py", command="ls")] * 5,
    "cycle": [call("read", "x = 1", path="a.py"), call("bash", "a.py", command="ls")] * 3,
    "undo": [edit("x = 2", message="2"), edit("x = 3", message="3")] * 3,
    "no_progress": [edit(f"x = 1  # attempt {n}") for n in range(4)],
    "talk": [{}] * 3,
    "silence": [{"finish": "silent"}] * 2,
}


@pytest.mark.parametrize("kind", LOOPS)
def test_each_kind_of_loop_is_warned_of_and_then_stopped(kind):
    levels, stall = watch(LOOPS[kind])

    assert levels[-2:] == ["warn", "stop"]
    assert stall.kind == kind and stall.hint


@pytest.mark.parametrize(
    "steps",
    [
        [call("bash", "ok", command="ls" + " " * n + "-l") for n in range(1, 6)],
        [call("bash", "pyton: not found", "command_missing", command=f"pyton -{n}") for n in range(5)],
        [call("bash", f"Ran 2 tests in 0.00{n}s at 0x7f{n}", command="make") for n in range(5)],
    ],
    ids=["spacing", "same complaint", "timings"],
)
def test_a_loop_is_seen_through_changes_of_text(steps):
    assert watch(steps)[0][-1] == "stop"


@pytest.mark.parametrize(
    "steps",
    [
        [call("read", "(empty)", path=f"{n}/__init__.py") for n in range(12)],
        [call("bash", "[exit 1]", "command_failed", command=f"grep word{n} a.py") for n in range(12)],
        [edit("x = 1", passed=n) for n in range(1, 9)],
        [step for n in range(2, 8) for step in (edit(f"x = {n}"), call("bash", "FAILED", command="make"))],
    ],
    ids=["different files", "different searches", "more tests green", "new edits"],
)
def test_real_work_is_never_a_stall(steps):
    assert set(watch(steps)[0]) == {"fine"}


def test_a_nudge_gives_a_fresh_start():
    same = call("bash", "a.py", command="ls")

    assert watch([same] * 4 + [same | {"fresh_start": True}, same])[0][-2:] == ["fine", "fine"]


def test_changing_a_divisor_is_not_taken_for_changing_a_comment():
    assert set(watch([edit(f"x = 9 // {n}") for n in range(2, 8)])[0]) == {"fine"}
