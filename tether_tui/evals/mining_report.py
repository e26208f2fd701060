"""What `tether tasks mine` prints."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Any

from tether_tui.core.text import one_line, plural
from tether_tui.evals.mining import GIVE_UP_AFTER, TESTS_WORD, Limits, Mined

_REASONS = {
    "made": "a task",
    "already_made": "already a task",
    "no_source": "no source code changed",
    "no_tests": "no tests changed",
    "too_large": "the fix is over --max-lines or --max-files, or deletes a file",
    "green_without_fix": "the tests pass without the fix",
    "red_with_fix": "tests fail even with the fix",
    "cannot_run": "the tests cannot run",
}


def progress(mined: Mined, limits: Limits) -> str:
    """The line for the latest event."""
    if not mined.tried:
        return f"{mined.candidates:,} of {plural(mined.commits, 'commit')} change tests and a little source."
    last = mined.tried[-1]
    count = f"[tried {len(mined.tried)}/{mined.candidates}, tasks {len(mined.tasks)}/{limits.tasks}]"
    what = f"{'✓' if last.folder else '-'} {last.commit.id[:7]} {one_line(last.commit.subject, 50)}"
    return f"{count} {what}: {_REASONS[last.outcome]}"


def summary(mined: Mined, out: Path) -> str:
    skipped = mined.left_out + Counter(tried.outcome for tried in mined.tried if not tried.folder)
    lines = [f"{plural(len(mined.tasks), 'task')} in {out}." if mined.tasks else "No commit made a task."]
    lines += ["Commits left out:"] * bool(skipped)
    lines += [f"{count:>7,}  {_REASONS[reason]}" for reason, count in skipped.most_common()]
    if mined.gave_up:
        lines.append(f"Stopped after {GIVE_UP_AFTER} commits in a row whose tests could not pass here.")
    failed = next((tried for tried in mined.tried if tried.detail), None)
    if failed and (mined.gave_up or not mined.tasks):
        lines.append(f"For example, at {failed.commit.id[:7]}: {failed.detail}")
        lines.append(f"Check --verify. With {TESTS_WORD} in it, only each commit's own test files must pass.")
    if mined.tasks:
        lines.append(
            f"Compare models on it:\n  tether eval --suite {shlex.quote(str(out))} --model A --model B"
        )
    return "\n".join(lines)


def as_json(mined: Mined, out: Path) -> dict[str, Any]:
    return {
        "suite": str(out),
        "tasks": [folder.name for folder in mined.tasks],
        "commits": mined.commits,
        "not_run": dict(mined.left_out),
        "tried": [{"commit": t.commit.id, "outcome": t.outcome, "detail": t.detail} for t in mined.tried],
        "gave_up": mined.gave_up,
    }
