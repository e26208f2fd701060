import pytest
from msgspec.structs import replace

from tests.support import stories
from tether_tui.cli.demo import RECORDING
from tether_tui.core import events as ev
from tether_tui.core.gate import CommandRun, GateResult
from tether_tui.core.state import fold_all
from tether_tui.report.session.gates import gate_panel
from tether_tui.report.session.status import header, notices, short_name, status_line
from tether_tui.report.text.lines import text_of, width_of
from tether_tui.session.log import read_log


def said(lines):
    return " ".join(" ".join(map(text_of, lines)).split())


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_header_keeps_its_figures_at_any_width(width):
    lines = header(fold_all(stories.under_way().events), 31, width)
    assert width_of(lines[0]) == width
    assert all(part in said(lines) for part in ("qwen3.5:9b", "step 2/15", "ctx 788/16k", "48 tok/s", "0:31"))


def test_notices_say_in_words_what_must_not_be_missed():
    assert notices(fold_all(stories.Story().events), 80) == []
    story = stories.Story(isolated=False, playback="recorded")
    text = said(
        notices(fold_all(story.add(ev.ProjectEdited(("a.py",)), ev.StallWarned(stories.STALL)).events), 80)
    )
    assert all(
        part in text for part in ("NOT ISOLATED", "replies are recorded", "You changed a.py", "3 times")
    )


def test_the_status_says_what_happens_for_how_long_and_whether_it_is_getting_closer():
    state = fold_all(stories.under_way().add(ev.ActivityChanged("reading")).events)
    assert said(status_line(state, state.at + 75, 100)).endswith("Reading the prompt 1:15 ✓ 2/2 pass ↑1")


def test_the_gate_panel_gives_each_check_and_test_its_state_in_words():
    run = CommandRun("pytest", 0, passed=1, total=3, tests={"t_skip": "skipped", "t_odd": "flaky"})
    checks = stories.suspect().events[-2].result.checks + stories.CHECKS[-1:]
    state = replace(fold_all(stories.Story().events), gate=GateResult("red", (run,), checks=checks))
    text = said(gate_panel(state, 90))
    assert text.startswith("✗ pytest 1/3") and "✗ t_skip skipped ~ t_odd flaky" in text
    assert "failed: a new literal" in text and "not checked: no call could be recorded" in text


def test_the_checks_of_a_real_green_all_fit_in_a_small_pane():
    state = fold_all(read_log(RECORDING))
    lines = gate_panel(state, 48)
    assert len(lines) <= 8 and max(map(width_of, lines)) <= 48
    assert state.gate.checks and all(f"✓ {check.name}" in said(lines) for check in state.gate.checks)


def test_a_lint_gate_counts_its_problems_down():
    def linted(problems):
        return GateResult("red", (CommandRun("ruff check", 1, linter="ruff", problems=problems),))

    state = fold_all(stories.Story().gate(linted(7), "baseline").gate(linted(3)).events)
    assert said(status_line(state, 0, 100)).endswith("✗ 3 problems ↓4")
    assert said(gate_panel(state, 60)).startswith("✗ ruff check 3 problems")


def test_the_headline_of_a_green_says_when_a_check_did_not_run():
    assert "Verified · patch applied · 1 of 4 checks did not run in full" in said(
        status_line(fold_all(stories.verified().events), 0, 80)
    )
    whole = stories.Story().gate(stories.green(checks=stories.CHECKS[:3])).end("verified")
    assert "checks" not in said(status_line(fold_all(whole.events), 0, 80))


def test_the_header_names_the_agent_and_its_cost_and_no_endpoint():
    text = said(header(fold_all(stories.hosted().events), 1, 200))
    assert " pi " in text and "$0.012" in text and "/api/ps" not in text


@pytest.mark.parametrize(
    ("worker", "short"),
    [
        ("ollama/qwen3:8b", "qwen3:8b"),
        ("pi=vllm/org/m@http://h/v1?a=b", "pi=m"),
        ("cli:/bin/fix --to=x", "fix"),
    ],
)
def test_a_short_name_still_tells_agents_apart(worker, short):
    assert short_name(worker) == short
