"""What each part of the direct strategy's requests is worth, when the model is given the right function.

    python -m tests.benchmarks.bench_replay SUITE... --model MODEL --cache FOLDER [--variants NAME...]

Make the suites with `tether tasks mine`. Each task's failures and executed lines are stored in the cache, so
its prompts are made again without running a test, and a change to them can be tried in minutes. Each
variant writes for `--seconds`, after the server has read its prompt. Run nothing else meanwhile.
"""

import argparse
import asyncio
import json
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from tests.benchmarks.bench_suspects import cached, is_right, project_of
from tests.support.asking import opened
from tether_tui.core.chat import Message, Request, Sampling
from tether_tui.core.files import File
from tether_tui.evals.suite import load_suite
from tether_tui.evals.task_gate import gate_for
from tether_tui.judge.run.named_tests import run_tests
from tether_tui.workers.direct import diff_form, prompts
from tether_tui.workers.direct.candidate import meaning, rewritten
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.reply import is_over
from tether_tui.workers.direct.schedule import Schedule, _Prompt
from tether_tui.workers.direct.splice import Unusable
from tether_tui.workers.direct.suspects import find_suspects
from tether_tui.workers.listen import Listener


@dataclass(frozen=True)
class Variant:
    mode: str = "edit"
    grammar: bool = True
    whole_test: bool = True
    cause_first: bool = True
    moves_on: bool = True


VARIANTS = {
    "edit": Variant(),
    "no-grammar": Variant(grammar=False),
    "no-cause": Variant(cause_first=False),
    "any-line": Variant(moves_on=False),
    "correct": Variant(mode="correct"),
    "rewrite": Variant(mode="rewrite"),
    "assertion-only": Variant(whole_test=False),
}


def messages_for(variant, suspect, problem):
    if not variant.whole_test:
        problem = replace(problem, failures=[(failure, None) for failure, _ in problem.failures])
    prompt = prompts.request(suspect, Excerpt(suspect), variant.mode, problem, [])
    return Message("system", prompts.SYSTEM), Message("user", prompt)


async def ask(model, messages, variant, attempt, seed):
    excerpt = attempt.excerpt
    is_edit = variant.mode == "edit"
    cause_first = attempt.cause_first and variant.cause_first
    begin = diff_form.beginning(cause_first=cause_first) if is_edit else ""
    grammar = diff_form.grammar(excerpt, attempt.lines, cause_first=cause_first)
    grammar = grammar if is_edit and variant.grammar else ""

    def enough(text):
        name = None if is_edit else attempt.suspect.unit.own_name
        return is_over(text, name)

    sampling = Sampling(attempt.temperature, 0.95, seed, 300, think="off", begin=begin, grammar=grammar)
    return await Listener(ignore, 500, 60, enough).reply(model, Request(messages, sampling))


async def attempts(model, variant, suspect, problem, seconds):
    """Each reply, with the file that it gives or the reason why it is thrown away."""
    messages = messages_for(variant, suspect, problem)
    await model.reply(Request(messages, Sampling(0, 1, max_tokens=1, think="off")), ignore)

    schedule = Schedule([suspect])
    schedule._prompts = [_Prompt(suspect, Excerpt(suspect), variant.mode, 1)]

    found = []
    tried = set()
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        attempt = schedule.next()
        reply = await ask(model, messages, variant, attempt, len(found) + 1)
        try:
            outcome = rewritten(attempt, reply, [])
            if meaning(outcome) in tried:
                raise Unusable("this code was tried before")
            tried.add(meaning(outcome))
        except Unusable as problem:
            outcome = problem
        schedule.record(reply.text if variant.moves_on else "", novel=not isinstance(outcome, Unusable))
        found.append((reply.text, outcome))
    return found


async def is_green(gate, failing, source):
    changes = {source.path: File(source.text.encode())}
    quick = await run_tests(gate.trials, changes, failing, usual_seconds=1)
    return quick.green and (await gate.run(changes)).green


async def replay(model, task, seen, options, totals):
    clues, paths, protected = seen
    project = project_of(task, paths, protected)
    suspect = next((each for each in find_suspects(project, clues) if is_right(task, each.unit)), None)
    if suspect is None:
        print(f"{task.id}: the right function is no suspect")
        return

    failures = [(failure, project.test_of(failure)) for failure in clues.failures[:1]]
    problem = prompts.Problem(task.prompt, failures, "")
    failing = [failure.test for failure in clues.failures]

    async with gate_for(task, task.settings({})) as gate:
        for name in options.variants:
            variant = VARIANTS[name]
            if variant.mode != "edit" and not Excerpt(suspect).is_whole:
                continue

            marks = ""
            for text, outcome in await attempts(model, variant, suspect, problem, options.seconds):
                thrown_away = isinstance(outcome, Unusable)
                mark = "x" if thrown_away else "G" if await is_green(gate, failing, outcome) else "."
                marks += mark
                if options.replies:
                    why = str(outcome) if thrown_away else mark
                    print(json.dumps([task.id, name, why, text]), file=options.replies, flush=True)

            totals[name].update(bugs=1, fixed=int("G" in marks), attempts=len(marks), wasted=marks.count("x"))
            print(f"{task.id} {name}: {marks}", flush=True)


def ignore(event):
    pass


async def replay_all(tasks, options):
    totals = {name: Counter() for name in options.variants}
    async with opened(options.model) as model:
        await model.prepare(ignore)
        for task, seen in tasks:
            await replay(model, task, seen, options, totals)

    for name, total in totals.items():
        fixed = f"{total['fixed']} of {total['bugs']} bugs fixed"
        print(f"{name}: {fixed}, {total['wasted']} of {total['attempts']} attempts thrown away")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--model", required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--seconds", type=float, default=12)
    parser.add_argument("--replies", type=argparse.FileType("a"), help="Add each reply to this file.")
    options = parser.parse_args()

    tasks = [task for name in options.suites for task in load_suite(name).tasks]
    asyncio.run(replay_all([(task, cached(task, options.cache)) for task in tasks], options))


if __name__ == "__main__":
    main()
