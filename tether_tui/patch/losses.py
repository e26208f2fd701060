"""What a change would destroy: definitions that vanish, data, and content that git cannot bring back."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from tether_tui.core.files import File, Versions
from tether_tui.core.text import file_names_in
from tether_tui.judge.languages.code import Code, Definition, parse, text_of
from tether_tui.workspace import source
from tether_tui.workspace.git import hidden_from_git, saved_files
from tether_tui.workspace.moves import words_of
from tether_tui.workspace.originals import by_folder

_IMPORT = re.compile(r"^.*\b(?:import|require|use)\b.*", re.MULTILINE)
_WORD = re.compile(r"\w+")
_DATABASES = (".db", ".sqlite", ".sqlite3")
_TABLES = (*_DATABASES, ".csv", ".tsv", ".jsonl", ".ndjson", ".dbf", ".parquet", ".xlsx")
_MAYBE_DATA = (".json", ".yaml", ".yml", ".xml", ".txt", ".dat", ".geojson", ".pkl", ".pickle", ".sql", "")
_ASSETS = re.compile(r"(?i).*\.(?:png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|otf|mo|qm|jar|wasm|lockb)")
_FEWEST_WORDS = 40


def removed_definitions(path: str, before: File | None, after: File | None) -> list[Definition]:
    """The functions and classes that `after` no longer defines. A lost class stands for its methods."""
    old, new = (parse(path, source.text_of(file)) for file in (before, after))
    if old is None or new is None:
        return []
    kept = {found.full_name for found in new.definitions}
    gone = [f for f in old.definitions if f.name and f.kind != "constant" and f.full_name not in kept]
    classes = {found.name for found in gone if found.kind == "class"}
    return list({found.full_name: found for found in gone if found.owner not in classes}.values())


def unexplained_removals(patch: Versions, asked: str) -> dict[str, list[str]]:
    """For each edited file, the definitions that vanish for no reason that the patch or `asked` shows.

    The reasons are that it was named, moved or renamed, or that the code which used it has gone too.
    """
    pairs = [[parse(path, source.text_of(file)) for file in files] for path, files in patch.items()]
    codes = [(old, new) for old, new in pairs if old and new]
    added = [found for old, new in codes for found in _only_in(new, old)]
    used_before = Counter(word for old, _ in codes for word in _WORD.findall(old.text))
    used_after = {word for _, new in codes for word in _WORD.findall(_IMPORT.sub("", new.text))}
    named = {*_WORD.findall(asked), *(found.name for found in added)}
    lost: dict[str, list[str]] = {}
    for path, (before, after) in patch.items():
        # A whole file is not deleted by accident.
        for found in removed_definitions(path, before, after) if after else ():
            was_used = used_before[found.name] > _WORD.findall(text_of(found.node)).count(found.name)
            was_used = was_used and found.name not in used_after
            is_renamed = any(_survives(text_of(found.node), text_of(other.node)) for other in added)
            if not (found.name in named or was_used or is_renamed):
                lost.setdefault(path, []).append(found.full_name)
    return lost


def _only_in(code: Code, other: Code) -> list[Definition]:
    known = {found.full_name for found in other.definitions}
    return [found for found in code.definitions if found.full_name not in known]


def emptied_data(patch: Versions, asked: str) -> list[str]:
    """The data files that lose most of their content, though `asked` does not name them.

    A test that ran outside the gate can do that, and nothing tells it from an edit.
    """
    data = {
        path: before for path, (before, after) in patch.items() if before and _holds_data(path, before, after)
    }
    if not data:
        return []

    # What has gone to another file is not lost.
    gained: Counter[bytes] = Counter()
    for before, after in patch.values():
        gained += _words(after) - _words(before)

    named = file_names_in(asked.lower())
    # "The customers table" names `customers.csv`, and "a discount for customers" does not.
    stems = set(re.findall(r"([\w-]+) (?:table|data|file|fixture|csv|json)", asked.lower()))
    lost = []
    for path, before in data.items():
        file = PurePosixPath(path.lower())
        words = _words(before)
        kept = words & (_words(patch[path][1]) + gained)
        if 2 * kept.total() < words.total() and file.name not in named and file.stem not in stems:
            lost.append(path)

    return lost


def rewritten_binaries(patch: Versions, asked: str, *, is_fix: bool) -> list[str]:
    """Binary data is written by a program. Beside a fix, or in a database, that is most often a test."""
    named = file_names_in(asked)
    edited = {
        path: before
        for path, (before, after) in patch.items()
        if before and after and before.data != after.data and (is_fix or path.lower().endswith(_DATABASES))
    }
    binary = (path for path, before in edited.items() if source.is_binary(before.data))
    return [path for path in binary if not (_ASSETS.fullmatch(path) or PurePosixPath(path).name in named)]


def _holds_data(path: str, before: File, after: File | None) -> bool:
    """Settings and notes share their types with data, and are often deleted or rewritten, but seldom cut."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in _TABLES or (suffix == ".json" and before.data.lstrip().startswith(b"[")):
        return True

    is_cut = after is not None and 2 * len(after.data) < len(before.data)
    return is_cut and suffix in _MAYBE_DATA and _words(before).total() >= _FEWEST_WORDS


def _words(file: File | None) -> Counter[bytes]:
    return words_of(file.data if file else b"")


def unrecoverable(project: Path, patch: Versions) -> list[str]:
    """The files that the patch deletes or overwrites, and whose present content git does not have."""
    destroyed = [path for path, (before, after) in patch.items() if before and _destroys(path, before, after)]
    # Someone hides a file from git to keep a line or two of their own in it.
    hidden = hidden_from_git(project)
    destroyed += [path for path in patch if path in hidden and _loses_a_line(*patch[path])]
    return sorted(set(destroyed).difference(_saved_in_git(project, sorted(destroyed))))


def _loses_a_line(before: File | None, after: File | None) -> bool:
    return not set(source.text_of(before).splitlines()) <= set(source.text_of(after).splitlines())


def _destroys(path: str, before: File, after: File | None) -> bool:
    """An edit of a text file is no loss, and neither is a new body for each of its functions."""
    if not before.data or (after and after.data == before.data):
        return False
    old, new = source.text_of(before), source.text_of(after)
    if not (old and new):
        return True
    code = parse(path, old)
    is_rewritten = code and code.functions and not removed_definitions(path, before, after)
    return not (is_rewritten or _survives(old, new))


def _survives(old: str, new: str) -> bool:
    """Whether at least half of the words of `old` are in `new`."""
    words = Counter(_WORD.findall(old))
    return 2 * (words & Counter(_WORD.findall(new))).total() >= words.total()


def _saved_in_git(project: Path, paths: list[str]) -> Iterator[str]:
    """Git is asked in each file's own folder, which may be part of a submodule."""
    for folder, run in by_folder(paths):
        names = {path.rpartition("/")[2]: path for path in run}
        yield from (names[name] for name in saved_files(project / folder, names))
