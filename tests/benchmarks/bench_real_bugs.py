"""How many bugs of a suite a real model fixes in a fixed time, and how large its patches are.

    python -m tests.benchmarks.bench_real_bugs SUITE --model MODEL [--against PROGRAM] [OPTION...]

Make the suite with `tether tasks mine`. `--against` names another `tether`, such as the last release's, which
takes each task in turn with this one. Other options go to `tether solve`. Run nothing else meanwhile.
"""

import argparse
import json
import random
import subprocess
import sys
from statistics import median

from tether_tui.evals.suite import load_suite
from tether_tui.evals.task_gate import overlay
from tether_tui.patch.diff import diff_file


def lines_of_reference(task):
    repo = overlay(task.repo)
    diffs = (diff_file(path, repo.get(path), file) for path, file in overlay(task.fix).items())
    return sum(diff.added + diff.removed for diff in diffs)


def solve(program, task, options):
    """The session's result, and the lines that its patch adds and removes."""
    done = subprocess.run(
        [*program, "solve", task.folder, "--json", *options], capture_output=True, text=True
    )
    if not done.stdout:
        sys.exit(done.stderr)
    result = json.loads(done.stdout)
    patch = subprocess.run([*program, "diff", result["id"]], capture_output=True, text=True).stdout
    changed = (line for line in patch.split("\n") if not line.startswith(("+++ ", "--- ")))
    return result, sum(line.startswith(("+", "-")) for line in changed)


def count_attempts(program, session):
    """All the replies, and those that were thrown away as unchanged, repeated or unusable."""
    log = subprocess.run([*program, "export", session, "--format", "jsonl"], capture_output=True, text=True)
    events = [json.loads(line) for line in log.stdout.split("\n") if line]
    replies = [event["reply"] for event in events if "reply" in event]
    finished = sum(reply.get("finish") != "interrupted" for reply in replies)
    return finished, sum(event.get("text", "").startswith("Skipped: ") for event in events)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("suite")
    parser.add_argument("--only", action="append", default=[])
    parser.add_argument("--timeout", default="150")
    parser.add_argument("--against")
    own, options = parser.parse_known_args()

    programs = {"this": [sys.executable, "-m", "tether_tui"]}
    if own.against:
        programs["other"] = [own.against]
    tasks = list(load_suite(own.suite, only=own.only).tasks)
    random.Random(0).shuffle(tasks)  # A run that is cut short is still a fair sample.

    sizes = {name: [] for name in programs}
    for task in tasks:
        for name, program in programs.items():
            result, lines = solve(program, task, ["--timeout", own.timeout, *options])
            attempts, thrown_away = count_attempts(program, result["id"])
            reference = lines_of_reference(task)
            if result["status"] == "completed":
                sizes[name].append(lines / reference)
            print(
                f"{task.id} {name}: {result['reason']} in {result['seconds']:.0f} s, "
                f"{thrown_away} of {attempts} attempts thrown away, {lines} lines against {reference}, "
                f"session {result['id']}",
                flush=True,
            )

    for name, ratios in sizes.items():
        size = f"; the median patch is {median(ratios):.2f} times the reference fix" if ratios else ""
        print(f"{name}: fixed {len(ratios)} of {len(tasks)}{size}")


if __name__ == "__main__":
    main()
