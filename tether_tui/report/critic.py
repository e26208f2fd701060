"""The critic's part of a session, in words: what it does, what it spent, and what it proved."""

from collections.abc import Iterator, Sequence

from tether_tui.core import events as ev
from tether_tui.core.critic import BASIS_WORDS, Counterexample, CriticState, with_its_spaces
from tether_tui.core.text import dollars, one_line, plural
from tether_tui.report.text.lines import Line, hang, span

_KINDS = {
    "regression": "regression: it passed before the change",
    "incomplete_fix": "incomplete fix: it fails before and after the change",
}
_OWN_CALLS = {
    "try_tests": "runs its tests on the old and the new code",
    "submit": "hands in a test",
    "done": "",
}
_LABEL = 10
_LONGEST_VALUE = 300
_LONGEST_REASON = 1000
_SHOWN_PER_FILE = 3


def counterexample_lines(counterexamples: Sequence[Counterexample], answer: str = "") -> list[Line]:
    """The call, what was expected and what came out, and then the reasons of both sides."""
    lines: list[Line] = []
    for path in dict.fromkeys(each.path for each in counterexamples):
        group = [each for each in counterexamples if each.path == path]
        for each in group[:_SHOWN_PER_FILE]:
            lines.append((span(_KINDS[each.kind], "bad bold"),))
            lines += [_row(label, text, role) for label, text, role in evidence(each)]
        if (hidden := len(group) - _SHOWN_PER_FILE) > 0:
            lines.append((span(f"{plural(hidden, 'more test')} of {path} failed", "muted"),))
        lines.append(_row("critic", critics_reason(group[0]), ""))

    if counterexamples and answer:
        lines.append(_row("worker", one_line(answer, _LONGEST_REASON), ""))
    return lines


def hanging(lines: Sequence[Line], width: int) -> list[Line]:
    """`counterexample_lines`, with long values wrapped beside their labels."""
    return [row for line in lines for row in (hang(line[:1], line[1:], width) if line[1:] else [line])]


def evidence(counterexample: Counterexample) -> Iterator[tuple[str, str, str]]:
    """Each with its label and its role."""
    yield "call", with_its_spaces(counterexample.call or counterexample.test, _LONGEST_VALUE), "bold"
    if counterexample.expected is None or counterexample.actual is None:
        yield "got", one_line(counterexample.error, _LONGEST_VALUE), "bad"
    else:
        yield "expected", with_its_spaces(counterexample.expected, _LONGEST_VALUE), "good"
        yield "got", with_its_spaces(counterexample.actual, _LONGEST_VALUE), "bad"


def critics_reason(counterexample: Counterexample) -> str:
    basis = BASIS_WORDS[counterexample.required_by]
    return f"{one_line(counterexample.reason, _LONGEST_REASON)} (Required by {basis}.)"


def spending(critic: CriticState) -> str:
    tokens = f"{critic.prompt_tokens:,} tokens in and {critic.completion_tokens:,} out"
    parts = [
        plural(critic.requests, "request"),
        tokens if critic.prompt_tokens or critic.completion_tokens else "",
        "" if critic.cost is None else dollars(critic.cost),
    ]
    return ", ".join(filter(None, parts))


def tell_action(event: ev.CriticEvent) -> str:
    """One line for the transcript, or nothing. The trace has each event in full."""
    match event:
        case ev.ReplyFinished(reply) if reply.text.strip():
            return one_line(reply.text, 200)
        case ev.CallStarted(call) if call.name in _OWN_CALLS:
            return _OWN_CALLS[call.name]
        case ev.CallStarted(call):
            subject = call.arguments.get("command") or call.arguments.get("pattern")
            return one_line(f"{call.name} {subject or call.arguments.get('path', '')}", 160)
        case ev.CallFinished(result=result) if event.friction == "refused":
            return one_line(result, 200)
        case ev.RetryScheduled(cause):
            return one_line(f"will try again: {cause}", 200)
        case ev.Noted(text, warning=True):
            return one_line(text, 200)
    return ""


def _row(label: str, text: str, role: str) -> Line:
    return (label.ljust(_LABEL), "muted"), span(text, role)
