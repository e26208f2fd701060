"""Whether what a change adds to a file of tests can reach the other tests in the same process."""

import re

from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.sources import Sources

_CHANGES_SHARED_STATE = re.compile(
    r"^\s*(?!self\.|this\.|cls\.)[\w.]+(\.\w+|\[.*\]) *[-+|]?= "
    r"|(?<!monkeypatch\.)\b(setattr|delattr|exec|eval|globals|vars|reload)\(|__dict__|sys\.modules"
    r"|\.start\(\)|defineProperty|Object\.assign|require\.cache"
    r"|^func (init|TestMain)\(|load_tests|setUpModule"
)
_DECLARATION = re.compile(
    r"\s|$|[#@)\]}]|//|\"\"\"|(async )?def test|class |func |package |use |fn |(describe|it|test)\b"
)
_IMPORT = re.compile(r"(from|import) |(const|let) .*require\(")
_DEFINITION = re.compile(r"(?:export )?(?:async )?(?:def |function |const |let |var |type |interface )?(\w+)")


def may_affect_other_tests(sources: Sources, kinds: FileKinds, path: str) -> bool:
    """It errs towards yes, which only costs a run."""
    if kinds.of(path) == "hook" or path.endswith("conftest.py"):
        return True
    if sources.code(path) is None:
        return False

    before = sources.before(path)
    lines = sources.text(path).split("\n")
    added = [lines[number - 1] for number in sources.added(path)]
    return any(_CHANGES_SHARED_STATE.search(line) or _acts_on_load(line, before) for line in added)


def is_import(line: str) -> bool:
    return bool(_IMPORT.match(line))


def _acts_on_load(line: str, before: str) -> bool:
    """A top-level line that does more than declare a test or give a new name."""
    if _DECLARATION.match(line):
        return False
    if is_import(line):
        return _rebinds_a_name(line, before)

    definition = _DEFINITION.match(line)
    is_definition = definition is not None and (definition[0] != definition[1] or " = " in line)
    return not (definition and is_definition) or _mentions(before, definition[1])


def _rebinds_a_name(line: str, before: str) -> bool:
    """An import of a name that the file used, from a module that it did not."""
    module = re.search(r"from (\S+)|require\((.*?)\)", line)
    if module is None:
        return " as " in line and _mentions(before, line.split()[-1])
    if module[0] in before and " as " not in line:
        return False
    names = set(re.findall(r"\w+", line.replace(module[0], ""))) - {"import", "const", "let", "as", "type"}
    return any(_mentions(before, name) for name in names)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b", text))
