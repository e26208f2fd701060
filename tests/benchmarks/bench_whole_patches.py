"""Whether real commits land whole, and how many wait for a yes.

python -m tests.benchmarks.bench_whole_patches [--commits N] [--renames] REPOSITORY...

Each commit is a `--job change`: a scripted `cli:` agent makes it on its parent, with its subject as the goal,
and leaves a scratch script and its output. The gate only reads a marker, so it needs none of the commit.
"""

import argparse
import asyncio
import os
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tether_tui.core.settings import Job, Settings
from tether_tui.session.landing.land import NeedsConfirmation, apply_session
from tether_tui.session.launch import start
from tether_tui.session.store import delete_session
from tether_tui.workspace.git import git_line, git_records, run_git

MARKER = "replay.state"
GATE = "grep -qs fixed *.state"
SCRATCH = "echo 'print(1)' > repro.py; echo 1 > output.txt"
DATA = (
    ".csv",
    ".tsv",
    ".json",
    ".xml",
    ".txt",
    ".yaml",
    ".yml",
    ".po",
    ".mo",
    ".sql",
    ".xlsx",
    ".xls",
    ".ods",
)


def kinds_of(project, commit):
    changes = git_records(project, "diff-tree", "-r", "-z", "-M", "--name-status", "--no-commit-id", commit)
    if any(record[0] == "R" and record[1:].isdigit() for record in changes):
        yield "with a rename"
    if "A" in changes:
        yield "with a new file"
    if "D" in changes:
        yield "with a deletion"
    if any(path.endswith(DATA) for path in changes):
        yield "with a data file"
    if any("migration" in path and path.endswith((".py", ".sql")) for path in changes):
        yield "with a migration"


def differences(project, commit):
    """The paths at which the working tree is not the commit."""
    run_git(project, "add", "--all", "--force")
    paths = git_records(project, "diff", "--cached", "--name-only", "--no-renames", "-z", commit)
    return set(paths) - {MARKER}


async def replay(project, commit):
    """The outcome, and what there is to say about it."""
    run_git(project, "checkout", "--force", "--quiet", f"{commit}^")
    run_git(project, "clean", "-fdxq")
    (project / MARKER).write_text("broken")
    run_git(project, "add", "--force", MARKER)

    patch = project.parent / "commit.patch"
    patch.write_bytes(run_git(project, "diff", "--binary", f"{commit}^", commit))
    script = f"git apply {shlex.quote(str(patch))}; echo fixed > {MARKER}; {SCRATCH}; echo Done."
    agent = f"cli:sh -c {shlex.quote(script)}"
    settings = Settings(
        agent=agent, verify=(GATE,), sandbox="subprocess", job="change", allow_test_edits=True
    )

    run = start(Job(git_line(project, "log", "-1", "--format=%s", commit), str(project)), settings)
    result = await run.play()
    try:
        if result.reason == "needs_confirmation":
            return "waits for a yes", result.message

        if any(each.kind in ("config_edited", "script_edited") for each in result.findings):
            await apply_session(run.id)
            return "is reviewed for its test settings" if not differences(
                project, commit
            ) else "LANDS IN PART", ""

        # Edited tests and suspicions are the judge's business. Their patches are taken, to see what lands.
        if result.reason in ("tests_changed", "suspect"):
            await apply_session(run.id)
        elif not result.applied:
            return f"ends with {result.reason}", result.message
    except NeedsConfirmation as waiting:
        return "waits for a yes", waiting.cause
    finally:
        delete_session(run.id)

    wrong = differences(project, commit)
    if not wrong:
        return "lands whole", ""
    if wrong <= {finding.path for finding in result.findings}:
        return "lands without protected files, which it reports", sorted(wrong)
    return "LANDS IN PART", sorted(wrong)


async def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument(
        "--commits", type=int, default=60, help="of each repository, the latest that are no merges"
    )
    parser.add_argument("--renames", action="store_true", help="only commits that rename a file")
    arguments = parser.parse_args()

    outcomes = Counter()
    kinds = Counter()
    for repository in arguments.repositories:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TETHER_HOME"] = f"{folder}/state"
            project = Path(folder, "project")
            subprocess.run(["git", "clone", "--quiet", "--shared", repository, project], check=True)
            print(repository, git_line(project, "rev-parse", "--short", "HEAD"))

            which = [f"--max-count={arguments.commits}", "--min-parents=1", "--no-merges"]
            if arguments.renames:
                which += ["--find-renames", "--diff-filter=R"]

            for commit in git_line(project, "log", "--format=%H", *which, "HEAD").split():
                outcome, detail = await replay(project, commit)
                outcomes[outcome] += 1
                kinds.update(kinds_of(project, commit))
                if detail:
                    print(f"  {commit[:8]} {outcome}: {detail}", flush=True)

    print(f"{outcomes.total()} commits")
    for name, count in [*kinds.most_common(), *outcomes.most_common()]:
        print(f"{count:5}  {name}")


if __name__ == "__main__":
    asyncio.run(main())
