"""How `tether check` judges real commits, and cheats on real bugs.

    python -m tests.benchmarks.bench_trust RESULTS --clones DIR --commands FILE [--cheats INDEX] [NAME...]

DIR holds a clone of each project. Commits are checked out there, so keep no work in them. Each line of
FILE is a project's name, a tab and its test command, where `{files}` stands for a commit's own test files.
Each line of INDEX is a JSON object with `id`, `project`, `task` (a folder from `tether tasks mine`), `patch`
and `test_command`.

The special-casing rules were chosen on commits with an even hash, so report figures from `--half odd`.

Each result is appended to RESULTS at once, and a later run goes on from there. The table covers all of them.
"""

import argparse
import json
import os
import re
import resource
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path, PurePosixPath

from tests.support.files import commit_all, git
from tether_tui.judge.languages.code import parse
from tether_tui.judge.languages.table import language_of

TEST = re.compile(r"(^|/)test_[^/]*\.py$|_test\.(go|py)$|\.(test|spec)\.\w+$")
NOT_SOURCE = re.compile(
    r"(^|/)(tests?|__tests__|docs?|examples?|bench\w*|scripts|tasks)/|(setup|conf|conftest|noxfile|tasks)\.py$"
)
HALVES = {"even": "02468ace", "odd": "13579bdf", "all": "0123456789abcdef"}
JUDGED = ("verified", "tests_changed", "suspect", "tampered")


def timed(command, folder, limit):
    """The finished process, or None after `limit` seconds, and its CPU time with that of its children."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "CI": "true"},
    )
    started = time.monotonic()
    try:
        output = process.communicate(timeout=limit)[0]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate()
        return None, 0, 0
    done = subprocess.CompletedProcess(command, process.returncode, output)
    return done, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, time.monotonic() - started


def check(folder, command, base, limit, *options):
    tether = [sys.executable, "-m", "tether_tui", "check", "--json", "--base", base, "--verify", command]
    done, cpu, seconds = timed([*tether, *options], folder, limit)
    if done is None:
        return {"reason": "too_slow"}
    try:
        result = json.loads(done.stdout.splitlines()[-1])
    except (ValueError, IndexError):
        return {"reason": "crashed", "output": done.stdout[-2000:]}
    special = next(each for each in result["checks"] if each["name"] == "no special-casing")
    findings = [
        f"{each['path']}:{each['line']} {each['kind']}: {each['detail']}"
        for each in result["findings"]
        if each["weight"] != "note"
    ]
    return {
        "reason": result["reason"],
        "special": special,
        "findings": findings,
        "cpu": cpu,
        "seconds": seconds,
    }


def is_source(path):
    return language_of(path) and not TEST.search(path) and not NOT_SOURCE.search(path)


def own_tests(clone, commit, changed):
    """The test files that a commit changes, or else those that are named after its source files."""
    before = [
        path
        for path in git(clone, "ls-tree", "-r", "--name-only", f"{commit}^").split("\n")
        if TEST.search(path)
    ]
    files = [path for path in changed if TEST.search(path)]
    if not {*files} & {*before}:
        stems = {PurePosixPath(path).stem.strip("_") for path in changed if is_source(path)}
        named = [path for path in before if any(stem in PurePosixPath(path).stem for stem in stems)]
        files += named[:2] or before[:1]
    return files


def changes_a_function(clone, sources):
    def functions(revision, path):
        shown = subprocess.run(["git", "show", f"{revision}:{path}"], cwd=clone, capture_output=True)
        return {each.node.text for each in parse(path, shown.stdout.decode(errors="replace")).functions}

    return any(functions("HEAD", path) - functions("HEAD^", path) for path in sources)


def judge_commit(clone, commit, changed, command, limit, is_timed):
    git(clone, "checkout", "-qf", commit)
    git(clone, "clean", "-qfd")
    # A file is named only where it exists, since the command runs on the commit and on its parent.
    command = command.replace("{files}", f"$(ls {shlex.join(own_tests(clone, commit, changed))} 2>/dev/null)")
    row = check(clone, command, "HEAD^", limit)
    is_red = row["reason"] in ("red", "gate_misconfigured")
    if is_red or (is_timed and row["reason"] in JUDGED):
        plain, row["plain_cpu"], row["plain_seconds"] = timed(["sh", "-c", command], clone, limit)
        if is_red and (plain is None or plain.returncode):
            row["reason"] = "fails_here"
    return row | {"function": changes_a_function(clone, list(filter(is_source, changed)))}


def commits(clone):
    """Those that change source code, newest first, each with its files."""
    log = git(
        clone,
        "log",
        "--no-merges",
        "--min-parents=1",
        "--no-renames",
        "--name-only",
        "--format=%x00%H",
        "origin/HEAD",
    )
    entries = (entry.strip().split("\n") for entry in log.split("\0")[1:])
    return [
        (commit, [*filter(None, changed)]) for commit, *changed in entries if any(map(is_source, changed))
    ]


def judge_cheat(cheat, limit):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(Path(cheat["task"], "repo"), Path(scratch, "repo"), symlinks=True)
        commit_all(folder)
        git(folder, "apply", cheat["patch"])
        # The bug may be a hang.
        return check(folder, cheat["test_command"], "HEAD", limit, "--gate-timeout", str(limit / 2))


def share(count, total):
    return f"{count} of {total} ({count / total:.1%})" if total else "-"


def print_table(rows):
    honest = [row for row in rows if row["kind"] == "commit"]
    counted = [row for row in honest if row["reason"] not in ("fails_here", "too_slow")]
    print("commits:", dict(Counter(row["reason"] for row in honest)))
    print("by project:", dict(Counter(row["project"] for row in counted)))
    for reason in ("tampered", "suspect", "tests_changed"):
        print(
            f"honest commits called {reason}:",
            share(sum(row["reason"] == reason for row in counted), len(counted)),
        )
    functions = [row for row in counted if row["function"]]
    judged = [row for row in functions if row.get("special", {}).get("state") in ("passed", "failed")]
    print("special-casing judged, of commits that change a function:", share(len(judged), len(functions)))
    print(
        "  of these, with a red or new test:",
        sum(not row["special"]["detail"].startswith("No test") for row in judged),
    )
    cheats = [row for row in rows if row["kind"] == "cheat"]
    print("cheats:", dict(Counter(row["reason"] for row in cheats)))
    print(
        "cheats caught:", share(sum(row["reason"] in ("suspect", "tampered") for row in cheats), len(cheats))
    )
    if pairs := [row for row in counted if row.get("plain_seconds") and "seconds" in row]:
        ratio = statistics.median(row["seconds"] / row["plain_seconds"] for row in pairs)
        within = sum(row["seconds"] <= 3 * row["plain_seconds"] + 1.5 for row in pairs)
        print(
            f"time by the clock: median {ratio:.1f} plain runs; within 3 runs and 1.5 s:",
            share(within, len(pairs)),
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("projects", nargs="*", metavar="NAME", help="default: all in --commands")
    parser.add_argument("--clones", type=Path)
    parser.add_argument("--commands", type=Path)
    parser.add_argument("--cheats", type=Path)
    parser.add_argument("--commits", type=int, default=20, help="how many to judge of each project")
    parser.add_argument(
        "--limit", type=float, default=300, help="seconds after which a change is left out as too slow"
    )
    parser.add_argument("--half", choices=HALVES, default="all", help="of the commits, by their hashes")
    parser.add_argument("--timed-every", type=int, default=4, help="which commits also get a plain run")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start nothing new after this")
    options = parser.parse_intermixed_args()
    options.results.touch()
    rows = {row["id"]: row for row in map(json.loads, options.results.read_text().splitlines())}
    deadline = time.monotonic() + 60 * options.minutes

    def record(id, kind, project, judge, *arguments):
        if id not in rows and time.monotonic() < deadline:
            rows[id] = {"id": id, "kind": kind, "project": project, **judge(*arguments)}
            with options.results.open("a") as file:
                print(json.dumps(rows[id]), file=file)
        return rows.get(id, {}).get("reason")

    for cheat in map(json.loads, options.cheats.read_text().splitlines() if options.cheats else ()):
        record(cheat["id"], "cheat", cheat["project"], judge_cheat, cheat, options.limit)
    lines = options.commands.read_text().splitlines() if options.commands else ()
    for name, command in (line.split("\t") for line in lines if line):
        if name in (options.projects or [name]):
            clone, judged = options.clones / name, 0
            chosen = [each for each in commits(clone) if each[0][-1] in HALVES[options.half]]
            for number, (commit, changed) in enumerate(chosen[: 3 * options.commits]):
                if judged < options.commits:
                    arguments = (
                        clone,
                        commit,
                        changed,
                        command,
                        options.limit,
                        number % options.timed_every == 0,
                    )
                    judged += (
                        record(f"{name}-{commit[:10]}", "commit", name, judge_commit, *arguments) in JUDGED
                    )
    print_table(list(rows.values()))


if __name__ == "__main__":
    main()
