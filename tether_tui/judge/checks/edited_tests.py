"""What a change did to each test. Tests are matched by what they say, not by where they are."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from tether_tui.judge.languages.code import Code, first_line, text_of
from tether_tui.judge.languages.declared_tests import DeclaredTest, declared_tests
from tether_tui.judge.languages.likeness import extends, tokens
from tether_tui.judge.sources import Sources

_ALIKE = 0.7
_MOST_COMPARED = 2500
_PLACEHOLDER = re.compile(r"%\w|\$\{.*?\}|\$[\w.]+")


@dataclass(frozen=True, eq=False)
class WrittenTest:
    """A test in one version of a file."""

    path: str
    code: Code
    declared: DeclaredTest

    @cached_property
    def content(self) -> tuple[str, ...]:
        """All that it says, apart from its name."""
        words, name = list(tokens(*self.declared.parts)), self.declared.name
        place = next((at for at, word in enumerate(words) if word.strip('"`') == name), len(words))
        return (*words[:place], *words[place + 1 :])

    @cached_property
    def text(self) -> str:
        return "\n".join(map(text_of, self.declared.parts))

    @property
    def line(self) -> int:
        return first_line(self.declared.node)

    @property
    def name(self) -> str:
        return ".".join((*self.declared.groups, self.declared.name))

    def grew_from(self, old: "WrittenTest") -> bool:
        olds, news = old.declared.parts, self.declared.parts
        return len(olds) == len(news) and all(map(extends, olds, news))


class EditedTests:
    def __init__(self, sources: Sources, paths: Iterable[str]) -> None:
        self.paths = sorted(paths)
        self.old = [test for path in self.paths for test in tests_in(path, sources.code_before(path))]
        self.new = [test for path in self.paths for test in tests_in(path, sources.code(path))]
        self.successors: dict[WrittenTest, WrittenTest] = {}
        self._match(lambda test: (test.path, test.name, test.text))
        self._match(lambda test: (test.path, test.name, test.content))
        self._match(lambda test: (test.path, test.name))
        self._match(lambda test: test.content)
        self._match(lambda test: test.declared.name)
        if len(self.removed) * len(self.added) <= _MOST_COMPARED:
            for old in self.removed:
                likeness = {
                    new: SequenceMatcher(None, old.content, new.content).ratio() for new in self.added
                }
                if likeness and max(likeness.values()) >= _ALIKE:
                    self.successors[old] = max(likeness, key=likeness.__getitem__)

    @property
    def removed(self) -> list[WrittenTest]:
        return [test for test in self.old if test not in self.successors]

    @property
    def added(self) -> list[WrittenTest]:
        matched = set(self.successors.values())
        return [test for test in self.new if test not in matched]

    @cached_property
    def changed(self) -> dict[WrittenTest, WrittenTest]:
        """Each test that says something else now, even if only one more row, with its new version."""
        return {
            old: new
            for old, new in self.successors.items()
            if old.text != new.text and old.content != new.content
        }

    @property
    def loses_nothing(self) -> bool:
        """Whether tests were only added, extended, moved, renamed or reformatted."""
        return not self.removed and all(new.grew_from(old) for old, new in self.changed.items())

    def _match(self, key: Callable[[WrittenTest], Hashable]) -> None:
        waiting: dict[Hashable, list[WrittenTest]] = {}
        for test in self.added:
            waiting.setdefault(key(test), []).append(test)
        for test in self.removed:
            if namesakes := waiting.get(key(test)):
                self.successors[test] = namesakes.pop(0)


def tests_in(path: str, code: Code | None) -> list[WrittenTest]:
    return [WrittenTest(path, code, test) for test in declared_tests(code)] if code else []


def find_test(test_id: str, path: str, tests: Iterable[WrittenTest]) -> WrittenTest | None:
    """The one of `tests` that a runner reported as `test_id`. `path` is its file, or "" if unknown."""
    bare = test_id.partition("[")[0]
    name = re.split(r"::|\.", bare.rpartition("::")[2].partition("/")[0])[-1]
    found = [
        test
        for test in tests
        if path in ("", test.path) and (test.declared.name == name or _has_title(test_id, test.declared))
    ]
    return max(found, key=lambda test: sum(group in test_id for group in test.declared.groups), default=None)


def _has_title(test_id: str, test: DeclaredTest) -> bool:
    """A title in JavaScript is free text, and may have places for the values of a row."""
    if test.node.type != "call_expression":
        return False
    pattern = ".*".join(map(re.escape, _PLACEHOLDER.split(test.name)[:4]))
    return bool(re.search(rf"(^|::| > ){pattern}( #\d+)?$", test_id[-300:]))
