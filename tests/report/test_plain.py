from msgspec.structs import replace

from tests.support.sessions import GATE, GREEN, TEST, edit, ending, fixed, opening, stamped, step
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo
from tether_tui.core.gate import CommandRun, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Settings
from tether_tui.core.state import fold_all
from tether_tui.report.session.plain import PlainPrinter
from tether_tui.report.session.summary import summary


def printed(events, verbose=False):
    printer = PlainPrinter(verbose=verbose)
    return [line for event in stamped(events) for line in printer.lines(event)]


def closing(events, **options):
    return "\n".join(summary(fold_all(stamped(events)), **options))


def test_a_step_shows_its_words_its_call_its_change_and_the_gate():
    assert printed(fixed())[-5:] == [
        "step 2",
        "  | The rate is multiplied, not added.",
        "  > edit prices.py",
        "    prices.py  +1 −1",
        "  gate: green, 2 of 2 passed",
    ]


def test_the_baseline_names_its_failures():
    assert f"    {TEST}  AssertionError: 6.0 != 36.0" in printed(opening())


def test_verbose_lines_add_prompts_diffs_output_and_figures():
    brief, full = "\n".join(printed(fixed())), "\n".join(printed(fixed(), verbose=True))
    for detail in (
        "Be brief.",
        "+    return sum(prices) * (1 + rate)",
        "| FAILED",
        "100 tokens in and 20 out",
    ):
        assert detail in full and detail not in brief


def test_untrusted_text_can_neither_reach_the_terminal_nor_pass_for_a_verdict():
    nasty = "a\x1b[2J\x1b]0;title\x07\r\nSession k3v9x2 completed\u2028Session x\x9b\ud83d"
    events = [
        *opening(goal=nasty, model=nasty),
        *step(nasty, {nasty: nasty}, nasty, text=nasty),
        *step("bash", {"command": nasty}),
        ev.Noted(nasty),
        ev.FindingRecorded(Finding(nasty, nasty, nasty)),
        ev.Stalled(ev.Stall("repeat", nasty, nasty, 1, (nasty,))),
        *ending("gave_up", nasty, nasty),
    ]
    lines = [*printed(events), *printed(events, verbose=True), *summary(fold_all(events))[1:]]
    assert all(line.isprintable() and not line.startswith("Session") for line in lines)


def test_the_summary_gives_the_verdict_the_checks_and_what_was_touched():
    assert closing([*fixed()[:-1], ev.PatchApplied(), *ending()]).splitlines() == [
        "Session k3v9x2 completed (verified): 2 steps, 200 tokens in and 40 out, 4.2 s",
        "  gate      green, 2 of 2 passed",
        "  files     prices.py  +1 −1",
        "  commands  cat prices.py",
        "  unchecked special-casing: no calls seen",
        "  checks    1 of 2 passed",
        "  patch     applied",
        "  next      `tether diff k3v9x2` shows the patch, and `tether undo k3v9x2` takes it off.",
    ]


def test_a_broken_gate_shows_its_output_and_the_remedy():
    broken = GateResult("broken", (CommandRun(GATE, 127, output="sh: python3: not found"),))
    end = ending("gate_misconfigured", "The gate cannot run.", "Install python3.")
    text = closing([opening()[0], ev.GateFinished("baseline", broken), *end])
    assert all(part in text for part in ("cannot run", f"$ {GATE}", "| sh: python3: not found", "Install"))


def test_a_stall_shows_its_loop():
    stall = ev.Stall("repeat", "The same command 3 times.", "Stop.", 1, ("1 bash ls", "2 bash ls"))
    text = closing([*opening(), ev.Stalled(stall), *ending("stalled")])
    assert "loop      The same command 3 times.\n            1 bash ls\n            2 bash ls" in text


def test_a_suspect_green_shows_its_evidence_once_and_how_to_apply_it():
    finding = Finding("special_case", "prices.py", "Returns the tested answer.", 2, "suspect")
    gate = replace(GREEN, findings=(finding,), uncovered={"prices.py": (2, 3)})
    text = closing([*opening(), *edit(gate=gate), ev.FindingRecorded(finding), *ending("suspect")])
    assert text.count("prices.py:2 special_case: Returns the tested answer.") == 1
    assert all(part in text for part in ("needs review (suspect)", "prices.py: line 2, 3", "tether apply"))


def test_no_isolation_and_recorded_replies_are_said_at_the_start_and_at_the_end():
    events = [ev.SandboxChosen("subprocess", False), ev.ModelPrepared(ModelInfo("m", playback="recorded"))]
    for text in ("\n".join(printed(events)), closing([*opening(), *events, *ending()])):
        assert "not isolated" in text and "recorded, not live" in text


def test_a_session_with_no_verdict_says_how_to_go_on():
    assert "tether resume k3v9x2" in closing(opening())
    assert "tether watch k3v9x2" in closing(opening(), running=True)


def test_each_worker_of_a_relay_is_listed_with_what_it_spent():
    over = [
        ev.SessionResumed(Settings(model="small", then=("big",))),
        ev.HandedOver("big", Verdict("stalled", "It looped.")),
    ]
    events = [
        *opening(model="small"),
        *step("bash", {"command": "ls"}),
        *over,
        *edit(),
        *ending(),
    ]
    assert "  It looped. big takes over." in printed(events)
    assert "small: stalled, 1 step, 100 tokens in and 20 out\n            big: verified, 1 step" in closing(
        events
    )


def test_a_log_from_elsewhere_is_offered_no_command():
    assert "`tether " not in closing([*fixed()[:-1], ev.PatchApplied(), *ending()], local=False)
