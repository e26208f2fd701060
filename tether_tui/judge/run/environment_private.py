"""Recognise failures that come from an ignored file which is private, and so is not in the copy."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tether_tui.core.access import Access
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.judge.run.environment_variables import Need, Symptom
from tether_tui.judge.sources import Sources

_NOT_THERE = re.compile(
    r"(?i)no such file|ENOENT|not ?found|not exist|exists|is_?(?:file|dir)|missing"
    r"|(?:cannot|can't|could not|unable to|failed to) (?:open|find|read|load|import|resolve)|no module named"
    r"|operation not permitted"  # Seatbelt forbids what the other sandboxes leave out.
)
_NO_MODULE = re.compile(r"(?i)module|import|package")


def says_not_there(symptom: Symptom) -> list[str]:
    """The parts of a symptom that tell of something missing."""
    texts = symptom.text.splitlines() if symptom.is_output else [f"{symptom.text}\n{symptom.code}"]
    return list(filter(_NOT_THERE.search, texts))


def missing_private(sources: Sources, symptoms: Sequence[Symptom], settings: Settings) -> Iterator[Need]:
    texts = [text for symptom in symptoms for text in says_not_there(symptom)]
    if not texts:
        return

    text = "\n".join(texts)
    names = set(re.findall(r"[\w.~-]*[\w~]", text))
    modules = set(re.findall(r"[\w-]+", " ".join(_quoted("\n".join(filter(_NO_MODULE.search, texts))))))
    project = sources.workspace.project

    def is_needed(path: Path) -> bool:
        if any(map(path.is_relative_to, settings.allow_path)):
            return False
        if not path.is_dir():
            is_module = path.suffix in (".py", ".js", ".ts", ".json") and path.stem in modules
            return is_module or (path.name in names and ("." in path.name or path.name in _quoted(text)))

        # Only what the user's own folder has can be mended by letting that in.
        inside = re.findall(rf"(?<![\w.-]){re.escape(path.name)}/([^\s'\":,;()]+)", text)
        return path.name in modules or any((path / name).exists() for name in inside)

    needed = [path for path in sources.workspace.originals.private if is_needed(path)]
    if needed:
        shown = [str(path.relative_to(project) if path.is_relative_to(project) else path) for path in needed]
        cause = f"The tests read {name_some(shown)}, which git ignores, so it is kept from the worker."
        yield Need(cause, Access(allow_path=tuple(map(str, needed))))


def _quoted(text: str) -> list[str]:
    return [found[1] for found in re.findall(r"""(['"])([^'"\n]+)\1""", text)]
