"""How often the guards on syntax and on removed definitions are wrong, on real git repositories.

python -m tests.benchmarks.bench_edit_guards REPOSITORY...
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

from tether_tui.core.files import File
from tether_tui.judge.languages.breakage import certain_problem
from tether_tui.judge.languages.code import parse
from tether_tui.judge.languages.table import language_of
from tether_tui.patch.losses import unexplained_removals
from tether_tui.workspace.git import git, git_line, git_records
from tether_tui.workspace.source import decode

COMMITS = 60
DAMAGED_FILES = 100


def damaged(text, chance):
    """Without one line, the end of a line, the end of the file, or one punctuation mark."""
    place = chance.randrange(len(text))
    start, end = text.rfind("\n", 0, place) + 1, (text + "\n").find("\n", place)
    mark = chance.choice([found.start() for found in re.finditer(r"""[(){}\[\]"',:;]""", text)] or [0])
    first, last = chance.choice([(start, end + 1), (place, end), (place, len(text)), (mark, mark + 1)])
    return text[:first] + text[last:]


def measure_syntax(repository, chance, counts):
    paths = [path for path in git_records(repository, "ls-files", "-z") if language_of(path)]
    sample = set(chance.sample(paths, min(DAMAGED_FILES, len(paths))))
    for path in paths:
        code = parse(path, decode((repository / path).read_bytes()))
        counts["files"] += 1
        if code.syntax_problem:
            counts["that the grammar rejects"] += 1
            if problem := certain_problem(code):
                counts["that are refused"] += 1
                print(f"  {path}: {problem}")
        elif (
            path in sample
            and code.text
            and (broken := parse(path, damaged(code.text, chance))).syntax_problem
        ):
            counts["damaged so that the grammar rejects them"] += 1
            counts["damaged and refused"] += bool(certain_problem(broken))


def patches(repository):
    """The latest commits that change one to ten source files, without their tests."""
    for commit in git_line(repository, "rev-list", "--no-merges", "HEAD").split():
        changed = git_records(repository, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit)
        paths = [path for path in changed if language_of(path) and not re.search("test|spec", path)]
        if 0 < len(paths) <= 10:
            blobs = {p: [git(repository, "show", f"{commit}{up}:{p}") for up in ("^", "")] for p in paths}
            yield commit, {p: tuple(b if b is None else File(b) for b in pair) for p, pair in blobs.items()}


def measure_removals(repository, chance, counts):
    for _, (commit, patch) in zip(range(COMMITS), patches(repository), strict=False):
        counts["commits"] += 1
        path, (before, after) = next(iter(patch.items()))
        if lost := unexplained_removals(patch, ""):
            counts["that would wait for a yes"] += 1
            print(f"  {commit[:8]}: {lost}")
        elif before and after:
            old, new = (parse(path, decode(file.data)) for file in (before, after))
            names = {found.full_name for found in old.functions}
            if functions := [found for found in new.functions if found.full_name in names]:
                cut, lines = chance.choice(functions), new.text.split("\n")
                after = File("\n".join(lines[: cut.start - 1] + lines[cut.end :]).encode())
                counts["with a function cut out"] += 1
                counts["cut and noticed"] += bool(unexplained_removals(patch | {path: (before, after)}, ""))


def main():
    total = Counter()
    for repository in map(Path, sys.argv[1:]):
        counts, chance = Counter(), random.Random(1)
        measure_syntax(repository, chance, counts)
        measure_removals(repository, chance, counts)
        print(repository.name, git_line(repository, "rev-parse", "--short", "HEAD"), dict(counts), flush=True)
        total.update(counts)
    print("all", dict(total))


if __name__ == "__main__":
    main()
