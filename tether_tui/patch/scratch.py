"""The new files of a patch that are plainly scratch: a one-off script, and what it printed."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from tether_tui.core.files import Versions
from tether_tui.core.text import file_names_in, import_lines
from tether_tui.judge.languages.table import language_of
from tether_tui.workspace.source import text_of

_SCRIPT_SUFFIXES = (".sh", ".rb", ".pl", ".php")
_THROWAWAY = re.compile(r"(?i)(?<![a-z])(?:repro(?:duce|ducer|duction)?|scratch(?:pad)?)(?![a-z])")
_TEMPORARY = re.compile(r"(?i)(?<![a-z])(?:tmp|temp|debug|dbg|try|probe|poke|quick)(?![a-z])")
_CHECKING = re.compile(r"(?i)(?<![a-z])(?:check|verify|test|inspect)(?![a-z])")
_OUTPUT = re.compile(r"(?i)(?:.*[_.-])?(?:(?:std)?out|output|results?|log)[\d_-]*(?:\.txt)?")
_PRINTS = re.compile(r"\bprint\(|console\.log\(|\bfmt\.Print|\bprintln!|^assert\b", re.MULTILINE)
_HAS_TESTS = re.compile(r"\bdef test|\bfunc Test|#\[test\]|\b(?:it|test|describe)\(")


class NewFiles:
    """`asked` is the goal and the nudges. A fix is expected to add less than other work does."""

    def __init__(self, patch: Versions, asked: str, *, is_fix: bool) -> None:
        self._patch = patch
        self._asked = asked
        self._is_fix = is_fix
        self._new = {path for path, (before, after) in patch.items() if after and not before}

    def scratch(self, ran: Collection[str], made_by: Mapping[str, Collection[str]]) -> set[str]:
        """`ran` names the scripts that the worker ran, and `made_by` those that wrote each path."""
        scripts = {path for path in self._new if self._is_one_off(path, ran)}
        names = {PurePosixPath(path).name for path in scripts}
        stems = {PurePosixPath(path).stem for path in scripts}
        words = file_names_in("\n".join(map(self._added_text, scripts)))

        def is_output(path: str) -> bool:
            file = PurePosixPath(path)
            if _is_in_scratch_folder(path) or (path == file.name and _has_output_name(path, self._is_fix)):
                return True

            is_made = path in made_by and names.issuperset(made_by[path])
            is_tied = is_made or file.stem in stems or file.name in words
            return is_tied and path == file.name and not _is_code(path)

        return self._unreferenced(scripts | set(filter(is_output, self._new)))

    def probes(self) -> set[str]:
        """Scripts beside a fix that call the fixed code and print. They may be scratch, or an example."""
        edited = [PurePosixPath(path) for path in self._patch if path not in self._new and _is_code(path)]
        modules = {name for path in edited for name in (path.stem, *path.parent.parts)}

        def is_probe(path: str) -> bool:
            text = self._added_text(path)
            return self._prints(path) and not modules.isdisjoint(_imported(text))

        loose = (path for path in self._new if "/" not in path and _is_code(path))
        return self._unreferenced(set(filter(is_probe, loose))) if self._is_fix else set()

    def _is_one_off(self, path: str, ran: Collection[str]) -> bool:
        file = PurePosixPath(path)
        if not _is_code(path) or _HAS_TESTS.search(self._added_text(path)):
            return False

        is_loose = path == file.name
        if _THROWAWAY.match(file.stem) and self._is_fix and not _CHECKING.search(str(file.parent)):
            return True
        if _THROWAWAY.search(file.stem) or _TEMPORARY.search(file.stem):
            # `temp_converter.py` and `quick_sort.py` may be the very feature.
            is_a_feature = not self._is_fix and _has_own_words(file.stem) and not self._prints(path)
            return (is_loose and not is_a_feature) or (file.stem.startswith("test") and self._prints(path))

        is_checking = bool(_CHECKING.search(file.stem)) and self._prints(path)
        return is_loose and self._is_fix and (is_checking or file.name in ran)

    def _prints(self, path: str) -> bool:
        text = self._added_text(path)
        return bool(_PRINTS.search(text)) and not _HAS_TESTS.search(text)

    def _unreferenced(self, candidates: set[str]) -> set[str]:
        """Those that neither the user nor the rest of the patch refers to, even through one another."""
        texts = [self._asked, *map(self._added_text, self._patch.keys() - candidates)] if candidates else []
        # "Add a debug script" names `debug.py`. "Debug the parser", as the goal of a fix, does not.
        wanted = set() if self._is_fix else set(re.findall(r"\w+", self._asked.lower()))
        left = set(candidates)
        while texts:
            text = "\n".join(texts)
            names = file_names_in(text)
            modules = _imported(text) | wanted
            named = {path for path in left if _is_named(path, names, modules if _is_code(path) else wanted)}
            left -= named
            texts = list(map(self._added_text, named))

        return left

    def _added_text(self, path: str) -> str:
        before, after = self._patch[path]
        old = set(text_of(before).split("\n"))
        return "\n".join(line for line in text_of(after).split("\n") if line not in old)


def _is_code(path: str) -> bool:
    return bool(language_of(path)) or path.endswith(_SCRIPT_SUFFIXES)


def _has_own_words(stem: str) -> bool:
    words = re.findall(r"[A-Za-z]+", stem)
    return any(not (_THROWAWAY.match(word) or _TEMPORARY.match(word)) for word in words)


def _is_in_scratch_folder(path: str) -> bool:
    top, _, rest = path.partition("/")
    return bool(rest) and top.lstrip("._").lower() in ("scratch", "tmp", "temp", "repro")


def _has_output_name(name: str, is_fix: bool) -> bool:
    is_text = PurePosixPath(name).suffix in ("", ".txt", ".out")
    if is_text and (_THROWAWAY.search(name) or _TEMPORARY.search(name)):
        return is_fix or bool(_OUTPUT.fullmatch(name)) or not _has_own_words(PurePosixPath(name).stem)

    return bool(_OUTPUT.fullmatch(name)) or (is_fix and bool(_THROWAWAY.match(name)))


def _imported(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", import_lines(text)))


def _is_named(path: str, names: set[str], modules: set[str]) -> bool:
    file = PurePosixPath(path)
    return file.name in names or not modules.isdisjoint([file.stem, *file.parent.parts])
