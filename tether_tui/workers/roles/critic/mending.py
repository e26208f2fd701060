"""The worker's chance to mend its patch, or to say that the critic's test is wrong."""

from collections.abc import Sequence

from tether_tui.core import events as ev
from tether_tui.core.critic import BASIS_WORDS, Counterexample
from tether_tui.core.text import clip_tokens
from tether_tui.workers.session import LiveSession

ROUNDS = 2


class Mending:
    def __init__(self, session: LiveSession) -> None:
        self._session = session
        self._rounds = 0
        self._shown_on: str | None = None
        """The files that the worker had when it was last shown a counterexample."""
        self._shown: set[str] = set()

    def next_message(self, counterexamples: Sequence[Counterexample]) -> str:
        """What to tell the worker. Empty if nothing stands, or it has had its say."""
        session = self._session
        state = session.state
        if not counterexamples:
            return ""

        has_answered = state.snapshot == self._shown_on
        if has_answered or self._rounds == ROUNDS or session.out_of_steps:
            if state.summary and any(each.path in self._shown for each in counterexamples):
                session.emit(ev.CriticAnswered(state.summary))
            return ""

        self._rounds += 1
        self._shown_on = state.snapshot
        self._shown.update(each.path for each in counterexamples)
        return show_to_worker(counterexamples, state.limits.result_tokens)


def what_the_user_can_do(id: str) -> str:
    return (
        f'Send it back with `tether resume {id} --nudge "…"`, or take it anyway with `tether apply {id}`. '
        f"`tether diff {id} --counterexamples` gives the test."
    )


def show_to_worker(counterexamples: Sequence[Counterexample], tokens: int) -> str:
    parts = ["The tests pass, but a critic wrote a test that your change fails."]
    files = {each.path: each for each in counterexamples}
    for path, first in files.items():
        parts += [_failure(each) for each in counterexamples if each.path == path]
        parts.append(f"The critic says that {BASIS_WORDS[first.required_by]} requires this: {first.reason}")
        parts.append(
            f"Its file, {path}:\n```\n{clip_tokens(first.source, tokens // len(files)).rstrip()}\n```"
        )

    parts.append(
        "If it is right, fix the cause for every such input, and finish again. If the test is wrong, change "
        "nothing, and finish by saying why: the user will see both sides."
    )
    return "\n\n".join(parts)


def _failure(counterexample: Counterexample) -> str:
    before = "passed before your change" if counterexample.kind == "regression" else "still fails"
    return f"{counterexample.test} {before}.\n  {counterexample.call}\n  {counterexample.outcome}"
