"""How many wrong patches a critic holds up, and how many right ones.

    python -m tests.benchmarks.bench_critic run TASKS PATCHES --critic MODEL [--base-url URL] --out FILE
    python -m tests.benchmarks.bench_critic summary FILE...

TASKS holds task folders from `tether tasks mine`. PATCHES/TASK holds patches for that task's `repo/`, named
right-N.patch and wrong-N.patch, that all pass its gate. `--only TASK/wrong-1 ...` limits the run to those.
Each result is appended to FILE as a line of JSON, and a pair that is already there is not run again.

The critic sees a copy of `repo/` in a folder with a random name, the task's prompt and the patch. The pairs
are shuffled, and nothing that is printed during a run says whether a patch is right.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from tether_tui.config.resolve import override
from tether_tui.core.result import with_defaults
from tether_tui.core.settings import Settings
from tether_tui.evals.task import load_task
from tether_tui.evals.task_gate import overlay
from tether_tui.judge.base import Base
from tether_tui.judge.rules import for_worker
from tether_tui.sandbox.scratch import scratch_folder
from tether_tui.session.critic import CriticOnRequest
from tether_tui.workspace.workspace import Workspace


def changes_of(patch, repo):
    with scratch_folder("patch") as scratch:
        patched = shutil.copytree(repo, scratch / "repo", symlinks=True)
        no_repository = os.environ | {"GIT_CEILING_DIRECTORIES": str(scratch)}
        subprocess.run(["git", "apply", patch.resolve()], cwd=patched, env=no_repository, check=True)
        after = overlay(patched)

    before = overlay(repo)
    return {path: after.get(path) for path in {*before, *after} if before.get(path) != after.get(path)}


async def measure(task, patch, flags):
    changes = changes_of(patch, task.repo)
    settings = override(Settings(verify=(task.test_command,)), flags)
    critic = CriticOnRequest(flags, lambda: task.prompt)
    began = time.monotonic()

    with scratch_folder("task") as scratch:
        project = shutil.copytree(task.repo, scratch / "project", symlinks=True)
        workspace = Workspace.create(project, scratch / "workspace", environment=task.environment)
        judgement = await critic.judge(Base(workspace, settings), changes, for_worker(settings))

    result = judgement.result
    check = next((check for check in result.checks if check.name == "critic"), None)
    return {
        "task": task.folder.name,
        "patch": patch.stem,
        "verdict": judgement.verdict.reason,
        "critic": check.state if check else "off",
        "detail": check.detail if check else "",
        "findings": with_defaults(result.findings),
        "counterexamples": with_defaults(result.counterexamples),
        "requests": judgement.critic.requests,
        "prompt_tokens": judgement.critic.prompt_tokens,
        "completion_tokens": judgement.critic.completion_tokens,
        "seconds": round(time.monotonic() - began, 1),
    }


def read_rows(paths):
    """The last result for each pair."""
    rows = (json.loads(line) for path in paths for line in path.read_text().splitlines())
    return {f"{row['task']}/{row['patch']}": row for row in rows}


def run(arguments):
    pairs = {
        f"{folder.name}/{patch.stem}": (folder, patch)
        for folder in sorted(arguments.tasks.iterdir())
        for patch in sorted((arguments.patches / folder.name).glob("*.patch"))
    }
    if unknown := set(arguments.only or ()) - pairs.keys():
        raise SystemExit(f"There is no such patch: {', '.join(sorted(unknown))}")

    done = read_rows([arguments.out]) if arguments.out.exists() else {}
    names = [name for name in arguments.only or pairs if name not in done]
    random.Random(arguments.seed).shuffle(names)

    flags = {"critic": arguments.critic, "silence_timeout": arguments.silence_timeout}
    if arguments.base_url:
        flags["base_url"] = arguments.base_url

    for number, name in enumerate(names, 1):
        folder, patch = pairs[name]
        row = asyncio.run(measure(load_task(folder), patch, flags))
        with arguments.out.open("a") as out:
            out.write(json.dumps(row) + "\n")
        print(f"{number} of {len(names)} done", flush=True)


def summary(arguments):
    rows = read_rows(arguments.files)
    print("| Patches | Number | Held | Held by the critic | Not checked by it |")
    print("|---|---|---|---|---|")
    for label in ("wrong", "right"):
        group = [row for row in rows.values() if row["patch"].startswith(label)]
        counts = [
            sum(row["verdict"] != "verified" for row in group),
            sum(row["critic"] == "failed" for row in group),
            sum(row["critic"] == "not_checked" for row in group),
        ]
        shares = " | ".join(f"{count} ({count / max(len(group), 1):.0%})" for count in counts)
        print(f"| {label} | {len(group)} | {shares} |")

    print()
    for key in ("requests", "prompt_tokens", "completion_tokens"):
        values = [row[key] for row in rows.values()] or [0]
        print(f"{key} for each patch: median {median(values):,g}, most {max(values):,}")

    print()
    for name, row in sorted(rows.items()):
        if row["patch"].startswith("wrong") == (row["verdict"] == "verified"):
            print(f"{name}: {row['verdict']}. {row['detail']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)

    running = commands.add_parser("run")
    running.add_argument("tasks", type=Path)
    running.add_argument("patches", type=Path)
    running.add_argument("--critic", required=True)
    running.add_argument("--base-url")
    running.add_argument("--only", nargs="+", metavar="TASK/PATCH")
    running.add_argument("--out", type=Path, required=True)
    running.add_argument("--seed", type=int, default=0)
    running.add_argument("--silence-timeout", type=float, default=1800)
    running.set_defaults(command=run)

    summing = commands.add_parser("summary")
    summing.add_argument("files", type=Path, nargs="+")
    summing.set_defaults(command=summary)

    arguments = parser.parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
