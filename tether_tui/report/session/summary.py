"""How a session ended and what it touched: in a frame on the screen, and as plain lines."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from tether_tui.core.files import FileDiff
from tether_tui.core.gate import GateResult
from tether_tui.core.state import State
from tether_tui.core.text import clip, dollars, one_line, plural
from tether_tui.report import account
from tether_tui.report.critic import hanging, spending
from tether_tui.report.session.gates import findings_of
from tether_tui.report.session.plain import (
    WIDTH,
    file_text,
    flat,
    inset,
    quoted,
    safe_lines,
)
from tether_tui.report.session.remarks import why_left_out
from tether_tui.report.session.status import LOOKS, TITLES, verdict_title
from tether_tui.report.text.diff import file_line
from tether_tui.report.text.lines import BLANK, Line, indent, prose, some, span, spread, text_of, wrap
from tether_tui.report.text.markdown import markdown

_OUTPUT_SHOWN = 2_000
_LABEL = 10


def verdict_lines(
    state: State, width: int, *, opened: bool = False, hint: str = "^o lists them"
) -> list[Line]:
    """`opened` adds the list of checks, and `hint` says how to get it."""
    assert state.verdict
    verdict = state.verdict
    room = width - 2 - _LABEL

    rows = [spread(verdict_title(state)[:2], ((f"exit {verdict.exit_code}", "muted"),), width - 2)]
    if verdict.message:
        rows += prose(clip(verdict.message, 4000), width - 2)
    if verdict.remedy:
        rows += prose(verdict.remedy, width - 2, lead=(("→ ", "accent"),))

    facts = _facts(state, partial(file_line, width=room), room)
    # The transcript has these just above, and they would push the cause and the remedy out of view.
    facts["output"] = facts["loop"] = []
    facts |= _checks(state, in_full=opened, hint=hint)
    for label, lines in facts.items():
        rows += indent([row for line in lines for row in wrap(line, room)], ((label.ljust(_LABEL), "muted"),))
    if state.summary not in ("", state.critic.answer) and verdict.reason != "answered":
        rows += indent(markdown(state.summary, room), (("summary".ljust(_LABEL), "muted"),))

    role = LOOKS.get(state.status, ("", "bad"))[1]
    return [BLANK, *((("┃ ", role), *row) for row in rows)]


def summary(state: State, *, running: bool = False, local: bool = True) -> list[str]:
    """The closing lines. A session with no verdict was interrupted, unless it is `running` elsewhere.

    Commands are suggested only for a `local` session, one that is stored on this machine.
    """
    if state.imported_from and not state.gate:
        return [flat(f"End of the {state.imported_from} trace: {totals(state)}. No gate judged it.")]
    facts = _facts(state, lambda diff: (span(file_text(diff)),), WIDTH) | _checks(state, in_full=False)
    rows = {label: [text_of(line) for line in lines] for label, lines in facts.items()}
    if state.branch:
        rows["patch"] = [
            f"committed as {state.commit} on the new branch {state.branch}; your files are as they were"
        ]
    elif state.patch and not state.imported_from:
        applied = f"applied, and committed as {state.commit}" if state.commit else "applied"
        rows["patch"] = [applied if state.applied else "not applied; your files are as they were"]
    if local and state.passed and rows["left out"]:
        rows["left out"].append(f"`tether apply {state.id} --take PATH` adds one.")
    rows[_words_label(state)] = quoted(state.summary)
    if state.sandbox and not state.sandbox.isolated:
        rows["sandbox"] = [f"{state.sandbox.name}: commands were not isolated"]
    if state.model and state.model.playback:
        rows["model"] = [f"the replies were {state.model.playback}, not live"]
    lines = [f"Session {state.id} {_standing(state, running)}: {totals(state)}"]
    lines += inset(safe_lines(state.verdict.message) if state.verdict else [])
    for label, values in (
        rows | {"next": _next(state, running) if local and not state.imported_from else []}
    ).items():
        lines += [f"  {'' if index else label:<9} {value}" for index, value in enumerate(values)]
    return list(map(flat, lines))


def _words_label(state: State) -> str:
    return "answer" if state.settings.job == "ask" else "summary"


def _facts(state: State, file: Callable[[FileDiff], Line], width: int) -> dict[str, list[Line]]:
    """What a verdict lists, by label. `file` draws one file of the patch."""
    facts: dict[str, list[Line]] = {}
    gate = state.gate
    is_in_the_message = state.verdict and state.verdict.exit_code == 0 and state.verdict.message
    if gate and not is_in_the_message:
        stale = ", before the last change" if state.gate_stale else ""
        facts["gate"] = [(*account.outcome(gate), (stale, "warn"))]
    if gate and (gate.status == "broken" or (state.verdict and state.verdict.reason == "gate_already_green")):
        outputs = ([f"$ {run.command}", *quoted(clip(run.output, _OUTPUT_SHOWN))] for run in gate.runs)
        facts["output"] = _texts(chain.from_iterable(outputs), "muted")
    if state.frozen_test_result:
        facts["check"] = [(*account.outcome(state.frozen_test_result), (" (frozen)", "muted"))]

    for part in account.parts(gate or GateResult("green"), findings_of(state), width, state.critic.answer):
        facts[part.label] = hanging(part.lines, width) if part.label == "refuted" else list(part.lines)
    return facts | {
        "loop": _texts(one_line(line, WIDTH) for line in (state.stall.description, *state.stall.loop))
        if state.stall
        else [],
        "workers": _texts(_workers(state)),
        "critic": _critic(state),
        "files": some([file(diff) for diff in state.patch.values()]),
        "left out": some(
            [(span(each.path), (f"  {why_left_out(each, state.patch)}", "muted")) for each in state.left_out]
        ),
        "commands": some(_texts(one_line(command, WIDTH) for command in state.commands)),
    }


def _critic(state: State) -> list[Line]:
    """Who it was and what it spent, or why there was none."""
    checks = state.gate.checks if state.gate else ()
    check = next((check for check in checks if check.name == "critic"), None)
    if check and check.is_off:
        return _texts([check.detail], "muted")
    if not state.critic.name:
        return []
    said = check.detail if check and check.state == "passed" else state.critic.name
    return [(span(said), span(f"  {spending(state.critic)}", "muted"))]


def _workers(state: State) -> Iterator[str]:
    """Where one took over from another: how each one's part ended, and what it spent."""
    last = state.share(state.verdict.reason if state.verdict else None)
    for share in (*state.earlier_workers, last) if state.earlier_workers else ():
        ending = f"{TITLES[share.reason].lower()}, " if share.reason else ""
        spent = _spent(share.steps, share.prompt_tokens, share.completion_tokens, share.cost, state.estimated)
        yield f"{share.worker}: {ending}{spent}"


def _checks(state: State, *, in_full: bool, hint: str = "") -> dict[str, list[Line]]:
    """Those that failed are always named. A pipe has no key to press, so it also gets those not made."""
    gate = state.gate
    if gate is None or not gate.checks:
        return {}
    if in_full:
        return {part.label: list(part.lines) for part in account.check_parts(gate.checks)}

    # A counterexample is shown in full above.
    others = [check for check in gate.checks if not (check.name == "critic" and gate.counterexamples)]
    parts = account.check_parts(others)
    named = ("failed", "unchecked") if gate.green and not hint else ("failed",)
    facts = {part.label: list(part.lines) for part in parts if part.label in named}
    if gate.green:
        meant = [check for check in gate.checks if not check.is_off]
        passed = sum(check.state == "passed" for check in meant)
        aside = f" · {hint}" if hint else ""
        facts["checks"] = _texts([f"{passed} of {len(meant)} passed{aside}"], "muted")
    return facts


def _texts(texts: Iterable[str], role: str = "") -> list[Line]:
    return [(span(text, role),) for text in texts]


def _standing(state: State, running: bool) -> str:
    if state.imported_from:
        return f"of {state.imported_from}"
    if state.verdict is None:
        return f"is {state.status}" if running else "was interrupted"
    status, reason = state.verdict.status, state.verdict.reason
    if status == "aborted":
        return "was aborted"
    return f"{'needs review' if status == 'review' else status} ({reason})"


def totals(state: State) -> str:
    spent = _spent(
        state.step,
        state.prompt_tokens,
        state.completion_tokens,
        state.cost,
        state.estimated,
        state.cached_tokens,
    )
    return f"{spent}, {state.seconds:,.1f} s" if state.seconds else spent


def _spent(
    steps: int, prompt: int, completion: int, cost: float | None, estimated: bool, cached: int = 0
) -> str:
    from_cache = f" ({cached:,} cached)" if cached else ""
    tokens = f"{'about ' * estimated}{prompt:,} tokens in{from_cache} and {completion:,} out"
    parts = [
        plural(steps, "step"),
        tokens if prompt or completion else "",
        "" if cost is None else dollars(cost),
    ]
    return ", ".join(filter(None, parts))


def _next(state: State, running: bool) -> list[str]:
    id = flat(state.id)
    if state.verdict is None:
        return [f"`tether watch {id}` follows it." if running else f"`tether resume {id}` goes on with it."]
    if state.verdict.remedy:
        return safe_lines(state.verdict.remedy)
    if state.branch:
        return [f"`git show {state.commit}` shows the commit, and `git merge {state.branch}` takes it."]
    if state.applied:
        return [f"`tether diff {id}` shows the patch, and `tether undo {id}` takes it off."]
    if state.can_apply:
        return [f"`tether diff {id}` shows the patch, and `tether apply {id}` puts it on."]
    return [f"`tether replay {id}` plays it back."]
