"""What the worker's own calls show about how each file came to change. A `cli:` agent shows no calls."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import basename, normpath

from tether_tui.core import events as ev

_SEPARATOR = re.compile(r"&&|\|\|?|[;\n]")
_NAME = re.compile(r"[\w.@+-]+")
_PROGRAM = r"\s*(?:\w+=\S*\s+|timeout \S+\s+|(?:uv|poetry|pdm) run\s+|npx\s+|bundle exec\s+)*(?:\S*/)?"
_RUNS_TESTS = re.compile(
    rf"{_PROGRAM}(?:(?:python[\d.]* +-m +)?"
    r"(?:py\.?test|unittest|nose2|tox|nox|jest|vitest|mocha|rspec|phpunit)\b"
    r"|(?:go|cargo|npm|yarn|pnpm|bun|deno|make|mvn|gradlew?|dotnet|rake|mix|node) +(?:run +|--)?test"
    r"|(?:python[\d.]* +)?\S*manage\.py +test\b"
    r"|(?:python[\d.]*|node|(?:ba)?sh) +\S*(?:\btests?[_.]|[_.]tests?\.)\S+)"
)
_UPDATES_ANSWERS = re.compile(r"(?i)update|regen|bless|\s-u\b")
_RUNS_SCRIPT = re.compile(
    rf"{_PROGRAM}(?:python[\d.]*|node|tsx|ts-node|(?:ba)?sh|ruby|perl|php|go run) +(?:-\S+ +)*(\S+\.\w+)"
    r"|\s*\./(\S+)"
)
_WRITES_WHAT_IT_NAMES = re.compile(
    r"\s*(?:sed +-i|perl +-\w*i|(?:git +)?(?:cp|mv)\b|(?:echo|printf|cat)\b.*>)"
)
_REMOVES = re.compile(r"\s*(?:git +)?rm\b")
_MOVES = re.compile(r"\s*(?:git +)?mv\b")
_ONLY_LOOKS = re.compile(r"\s*(?:$|(?:cd|ls|cat|echo|head|tail|tee|grep|wc|true|git +(?:diff|status))\b)")


@dataclass
class Commands:
    written: set[str] = field(default_factory=set)
    """The names of the files that a call wrote by name."""
    removed: set[str] = field(default_factory=set)
    """The paths that a call removed by name."""
    moved: set[str] = field(default_factory=set)
    scripts: set[str] = field(default_factory=set)
    """The names of the files that were run."""
    made_by_tests: set[str] = field(default_factory=set)
    """The paths whose last change came while nothing but tests could have made it."""
    made_by_scripts: dict[str, set[str]] = field(default_factory=dict)
    """The same for other programs, with the names of those."""
    before_tests: dict[str, str] = field(default_factory=dict)
    """For each of `made_by_tests`, the snapshot in which the worker last had it."""

    @classmethod
    def of(cls, events: Iterable[ev.Event], gate: Iterable[str] = ()) -> "Commands":
        """A command of the `gate` counts as a run of the tests, whatever it is made of."""
        runs_gate = re.compile(rf"(?<![^\s(;&])(?:{'|'.join(map(re.escape, gate)) or '(?!)'})(?![^\s);&|])")
        commands = cls()
        parts: list[str] = []
        snapshot = ""
        for event in events:
            if isinstance(event, ev.CallStarted):
                command = str(event.call.arguments.get("command", ""))
                parts = _SEPARATOR.split(runs_gate.sub("pytest", command))
                commands._see_call(parts)
                if event.call.name == "edit":
                    commands.written.add(basename(str(event.call.arguments.get("path", ""))))
            elif isinstance(event, ev.StepStarted | ev.GateStarted):
                parts = []
            elif isinstance(event, ev.FilesChanged):
                if parts:
                    commands._see_change(parts, {diff.path for diff in event.diffs}, snapshot)
                snapshot = event.snapshot

        return commands

    def _see_call(self, parts: list[str]) -> None:
        for part in parts:
            names = _NAME.findall(part)
            if _WRITES_WHAT_IT_NAMES.match(part):
                self.written.update(names[-1:] if part.lstrip().startswith("cp") else names)
            if _REMOVES.match(part) or _MOVES.match(part):
                self.removed.update(normpath(word.strip("'\"")) for word in part.split())
            if _MOVES.match(part):
                self.moved.update(names)
            if script := _script(part):
                self.scripts.add(script)

    def _see_change(self, parts: list[str], paths: set[str], snapshot: str) -> None:
        self.before_tests |= dict.fromkeys(paths - self.made_by_tests, snapshot)
        self.made_by_tests -= paths
        for path in paths:
            self.made_by_scripts.pop(path, None)

        edits = [part for part in parts if _edits_by_name(part)]
        programs = [part for part in parts if part not in edits and not _ONLY_LOOKS.match(part)]
        named = set(_NAME.findall(" ".join(edits)))
        unnamed = {path for path in paths if named.isdisjoint(path.split("/"))}
        if programs and all(map(_runs_tests, programs)):
            self.made_by_tests |= unnamed
        elif programs and all(map(_script, programs)):
            self.made_by_scripts |= {path: set(map(_script, programs)) for path in unnamed}


def _edits_by_name(part: str) -> bool:
    """With a wildcard or a variable it could have changed anything."""
    is_edit = _WRITES_WHAT_IT_NAMES.match(part) or _REMOVES.match(part)
    unquoted = re.sub(r"'[^']*'", "", part)
    return bool(is_edit) and not re.search(r"[*?${]", unquoted)


def _runs_tests(part: str) -> bool:
    """Whoever asks a runner to update its snapshots means what it writes."""
    return bool(_RUNS_TESTS.match(part)) and not _UPDATES_ANSWERS.search(part)


def _script(part: str) -> str:
    found = _RUNS_SCRIPT.match(part)
    return basename(found[1] or found[2]) if found else ""
