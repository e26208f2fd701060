"""Put the recorded calls and their neighbours to the old and the new code, and report every answer.

Nothing is judged here: the harness does that, from the report.
"""

from __future__ import annotations

import json
import marshal
import os
import sys
import time

from .plan import CALLS, FOLDER, REPORT, ReplayPlan
from .values import bounded
from .worker import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

# Processor seconds for one call. The new code has passed these tests; the old may well hang.
NEW_SECONDS = 0.5
OLD_SECONDS = 0.1
NEIGHBOUR_SECONDS = 0.015
# Time by the clock, for a call that blocks or that cannot be interrupted.
PATIENCE = 1.5
MOST_HANGS = 12
MOST_ORIGINS = 16


class Replay:
    """The calls to one function."""

    def __init__(self, plan: ReplayPlan, old: Worker, new: Worker, records: list[Record]) -> None:
        self._plan = plan
        self._old = old
        self._new = new
        self._records = [record for record in records if "passed_over" not in record]
        self._passed_over = [record["passed_over"] for record in records if "passed_over" in record]
        self._target = records[0]["target"]
        self._has_old = False
        self._hangs = 0
        self._deadline = 0.0

    def load(self, deadline: float) -> str:
        if self._plan.targets[self._target].old_line:
            self._has_old = not self._old.load(self._records[0], deadline)
        return self._new.load(self._records[0], deadline)

    def run(self, deadline: float) -> Record:
        self._deadline = deadline
        halfway = (time.monotonic() + deadline) / 2
        tested = []
        for record in self._records:
            if time.monotonic() >= halfway:
                break
            if call := self._replay(record) if record["arguments"] else _as_witnessed(record):
                tested.append((record["arguments"], call))
        fixed = [(packed, call) for packed, call in tested if call["repeatable"] and _differs(call)]
        for packed, call in fixed[:MOST_ORIGINS]:
            call["again"] = self._ask_twice(self._new, packed, call["new"], NEW_SECONDS)
            if call["again"] and call["old"]:
                call["old_again"] = self._ask_twice(self._old, packed, call["old"], OLD_SECONDS)
        return {
            "tested": [call for _, call in tested],
            "neighbours": self._neighbours(fixed, [packed for packed, _ in tested if packed])
            if fixed
            else [],
            "out_of_time": time.monotonic() >= (deadline if fixed else halfway),
        }

    def _replay(self, record: Record) -> Record | None:
        call: Record | None = self._new.ask(self._deadline, "describe", record["arguments"])
        if call is None:
            return None
        # A function that hangs on every input must not use up the budget.
        share = 1 / (1 + self._hangs)
        new = call["new"] = self._answer(self._new, record["arguments"], NEW_SECONDS * share, detailed=True)
        call["old"] = self._old_answer(record["arguments"], OLD_SECONDS * share)
        self._hangs += _hung(call["old"]) + _hung(new)
        in_test, outside = record["outcome"], new.pop("outcome", None)
        call["repeatable"] = outside is not None and in_test in (None, outside)
        if in_test and not call["repeatable"]:
            call["in_test"] = bounded(in_test[0])
            call["fooled"] = not new.get("read_stack") and self._in_disguise(record, share) == in_test
        return call

    def _in_disguise(self, record: Record, share: float) -> object:
        answer = self._new.ask(self._patience(), "answer_disguised", record, NEW_SECONDS * share)
        return answer and answer.get("outcome")

    def _ask_twice(self, worker: Worker, packed: bytes, first: Record, seconds: float) -> Record | None:
        """A later answer that is not the first one. Twice, because a counter may have come full circle."""
        if _hung(first):
            return None
        answers = (self._answer(worker, packed, seconds) for _ in range(2))
        return next((answer for answer in answers if _essence(answer) != _essence(first)), None)

    def _neighbours(self, fixed: list[tuple[bytes, Record]], tested: list[bytes]) -> list[Record]:
        origins = fixed[:: -(-len(fixed) // MOST_ORIGINS)]
        request = ([packed for packed, _ in origins], tested, self._passed_over)
        found, hangs = [], 0
        for origin, place, text, packed in self._new.ask(self._deadline, "neighbours", *request) or []:
            new = self._answer(self._new, packed, NEIGHBOUR_SECONDS)
            old = self._old_answer(packed, NEIGHBOUR_SECONDS)
            if time.monotonic() >= self._deadline or hangs > MOST_HANGS:
                break
            hangs += _hung(old) or _hung(new)
            origin_input = origins[origin][1]["input"]
            found.append({"origin": origin_input, "place": place, "input": text, "old": old, "new": new})
        return found

    def _old_answer(self, packed: bytes, seconds: float) -> Record | None:
        return self._answer(self._old, packed, seconds) if self._has_old else None

    def _answer(self, worker: Worker, packed: bytes, seconds: float, detailed: bool = False) -> Record:
        answer = worker.ask(self._patience(), "answer", self._target, packed, seconds, detailed)
        return answer or {"kind": "hung"}

    def _patience(self) -> float:
        return min(self._deadline, time.monotonic() + PATIENCE)


def _as_witnessed(record: Record) -> Record:
    """A call that cannot be made again, because its arguments could not be copied."""
    in_test = bounded(record["outcome"][0]) if record["outcome"] else ""
    unasked = {"new": {"kind": "unasked"}, "old": None, "repeatable": False}
    return {**record["description"], **unasked, "in_test": in_test}


def _hung(answer: Record | None) -> bool:
    return answer is not None and answer["kind"] == "hung"


def _essence(answer: Record) -> list[object]:
    return [answer.get(name) for name in ("kind", "text", "after", "prints")]


def _differs(call: Record) -> bool:
    return call["old"] is None or _essence(call["old"]) != _essence(call["new"])


def _read_records() -> list[Record]:
    records = []
    with open(os.path.join(FOLDER, CALLS), "rb") as file:
        while True:
            try:
                records.append(marshal.load(file))
            except (EOFError, ValueError, TypeError):
                return records


def main() -> None:
    plan, records = ReplayPlan(), _read_records()
    deadline = time.monotonic() + plan.options["budget"]
    entries = dict.fromkeys(entry for record in records for entry in record.get("path", ()))
    sys.path[:0] = [os.path.normpath(os.path.join(plan.root, entry)) for entry in entries]
    by_target: dict[int, list[Record]] = {}
    for record in sorted(records, key=lambda record: record.get("inner", True)):
        by_target.setdefault(record["target"], []).append(record)

    old, new = Worker(plan, old=True), Worker(plan, old=False)
    report: list[Record] = []
    for target, calls in by_target.items():
        replay = Replay(plan, old, new, calls)
        problem = replay.load(deadline)
        share = (deadline - time.monotonic()) / (len(by_target) - len(report))
        answers = {"out_of_time": share <= 0} if problem else replay.run(time.monotonic() + share)
        report.append({"target": target, "problem": problem, **answers})
    old.stop()
    new.stop()
    with open(os.path.join(FOLDER, REPORT), "w") as file:
        json.dump(report, file)
