"""The new text of a file, from a reply that is a diff or a function."""

from collections.abc import Sequence

from tether_tui.core.chat import Reply
from tether_tui.workers.direct.reply import find_definition
from tether_tui.workers.direct.schedule import Attempt
from tether_tui.workers.direct.small_edit import apply_diff, is_diff
from tether_tui.workers.direct.source import CodeFile, Function, Unit, tokens
from tether_tui.workers.direct.splice import NoCode, Unusable, splice
from tether_tui.workers.direct.suspects import Suspect


def rewritten(attempt: Attempt, reply: Reply, suspects: Sequence[Suspect]) -> CodeFile:
    """A model may rewrite another of the `suspects` than the one that it was asked about."""
    if not reply.text.strip():
        raise NoCode("the stream went silent" if reply.finish == "silent" else "the reply holds no code")
    if reply.finish != "stop":
        raise Unusable("the reply was cut off")

    asked = attempt.suspect.unit
    if is_diff(reply.text):
        return _changed(asked, apply_diff(attempt.excerpt, reply.text, list(attempt.lines)))

    functions = (each.unit for each in suspects if isinstance(each.unit, Function) and each.unit is not asked)
    others = [each for each in functions if find_definition(reply.text, each.own_name) >= 0]
    problems = []
    for unit in [asked, *others]:
        try:
            return _changed(unit, splice(unit, reply.text))
        except Unusable as problem:
            problems.append(problem)
    raise problems[0]


def meaning(source: CodeFile) -> str:
    """The same for code that differs only in its layout and comments."""
    return " ".join(tokens(source.module.root) if source.module else source.text.split())


def _changed(unit: Unit, text: str) -> CodeFile:
    new = CodeFile(unit.source.path, text)
    if meaning(new) == meaning(unit.source):
        raise Unusable("the code came back unchanged")
    return new
