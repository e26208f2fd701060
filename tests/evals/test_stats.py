import pytest
from msgspec.structs import replace

from tests.support import sessions, stories
from tests.support.evals import save_some_sessions, troubled_step
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.evals.stats import gather
from tether_tui.evals.stats_report import stats_text
from tether_tui.session.index import list_sessions
from tether_tui.session.store import log_path


def models():
    return gather(list_sessions()).as_json()["models"]


def test_a_models_figures_leave_out_what_was_not_its_doing():
    save_some_sessions()
    small = models()["ollama/small"]
    assert (small["sessions"], small["judged"], small["passed"], small["mean_steps"]) == (4, 3, 1, 2)
    assert (small["prompt_tokens"], small["completion_tokens"], small["tokens_per_second"]) == (600, 120, 20)
    assert small["endings"]["model_error"] == {"count": 1, "sessions": ["dddddd"]}


def test_each_kind_of_friction_leads_to_its_sessions_the_worst_first():
    save_some_sessions()
    assert models()["ollama/small"]["friction"] == {
        "edit_missed": {"count": 3, "sessions": ["bbbbbb", "cccccc"]},
        "command_missing": {"count": 1, "sessions": ["bbbbbb"]},
        "recovered": {"count": 1, "sessions": ["bbbbbb"]},
        "stall_warned": {"count": 1, "sessions": ["bbbbbb"]},
        "stalled": {"count": 1, "sessions": ["bbbbbb"]},
        "tampering": {"count": 1, "sessions": ["cccccc"]},
    }


def test_a_subset_that_the_full_suite_contradicted_is_counted():
    full = ev.GateFinished("verdict", replace(sessions.RED, subset_disagreed=True))
    sessions.save(sessions.stamped([*sessions.opening(), *sessions.edit(), full]))
    assert models()["ollama/small"]["friction"]["subset_disagreed"]["count"] == 1


def test_a_fork_is_not_charged_for_its_parents_steps():
    opening = sessions.opening("forked", parent="parent", parent_step=1)
    resumed = ev.SessionResumed(replace(opening[0].settings, model="ollama/large"))
    story = [*opening, *troubled_step("edit_missed"), resumed, *troubled_step("bad_call"), *sessions.ending()]
    sessions.save(sessions.stamped(story))
    assert {name: list(each["friction"]) for name, each in models().items()} == {"ollama/large": ["bad_call"]}


def test_friction_stays_with_the_model_that_caused_it():
    story = [
        *troubled_step("edit_missed"),
        ev.ModelSwitched("ollama/large"),
        *sessions.edit(),
        *sessions.ending(),
    ]
    sessions.save(sessions.stamped([*sessions.opening(), *story]))
    found = {name: (each["passed"], list(each["friction"])) for name, each in models().items()}
    assert found == {"ollama/large": (1, []), "ollama/small": (0, ["edit_missed"])}


def test_a_recording_does_not_count_for_the_live_model():
    played = ev.ModelPrepared(ModelInfo("ollama/small", playback="recorded"))
    sessions.save(sessions.stamped([*sessions.opening(), played, *sessions.edit(), *sessions.ending()]))
    assert list(models()) == ["ollama/small (recorded)"]


def test_writing_a_test_for_an_eval_is_not_a_fix():
    started, *rest = sessions.opening()
    started = replace(started, job=replace(started.job, group="5eed0001"))
    sessions.save(sessions.stamped([started, *rest, ev.PhaseStarted("write_test"), *sessions.ending()]))
    small = models()["ollama/small"]
    assert (small["passed"], small["judged"], list(small["endings"])) == (0, 0, ["test_written"])


def test_steps_to_pass_fall_into_bands():
    for id, steps in {"aaaaaa": 1, "bbbbbb": 3, "cccccc": 4, "dddddd": 5}.items():
        sessions.save(sessions.stamped([*sessions.opening(id), *sessions.edit() * steps, *sessions.ending()]))
    bands = gather(list_sessions()).models[0].steps_to_pass()
    assert {band: len(ids) for band, ids in bands.items()} == {"1 step": 1, "3–4 steps": 2, "5–8 steps": 1}


def test_the_text_names_the_sessions_and_any_log_that_cannot_be_read():
    save_some_sessions()
    log_path("eeeeee").write_text("nonsense\nnonsense\n")
    lines = [" ".join(line.split()) for line in stats_text(gather(list_sessions())).splitlines()]
    assert lines[1].startswith("ollama/small 4 1/3 2.0 200 40 20.0")
    assert "edits that missed 3 bbbbbb cccccc" in lines
    assert lines[-1] == "Left out 1 session whose log cannot be read: eeeeee"


def test_models_are_picked_by_part_of_their_name():
    save_some_sessions()
    stats = gather(list_sessions())
    assert [each.model for each in stats.of_model("LARGE").models] == ["ollama/large"]
    with pytest.raises(TetherError, match="No session used"):
        stats.of_model("huge")


def test_a_loop_counts_once_however_often_it_is_warned_of():
    first, second = (ev.StallWarned(replace(stories.STALL, first_step=step)) for step in (1, 5))
    events = [*sessions.opening(), first, first, ev.StallCleared(), second]
    sessions.save(events)

    assert models()["ollama/small"]["friction"]["stall_warned"]["count"] == fold_all(events).stall_count == 2


@pytest.mark.parametrize("exact", [True, False])
def test_an_agent_has_its_own_row_with_its_cost_and_tokens_only_if_they_are_comparable(exact):
    started, *opening = sessions.opening("aaaaaa")
    story = [
        replace(started, settings=replace(started.settings, agent="pi")),
        *opening,
        ev.AgentStarted("pi", exact_tokens=exact),
        *[ev.UsageReported(prompt=500, completion=40, cost=0.25)] * 2,
        *sessions.ending("verified"),
    ]
    sessions.save(sessions.stamped(story))
    pi, text = models()["pi"], stats_text(gather(list_sessions()))

    assert (pi["is_agent"], pi["cost"], pi["mean_cost"], pi["prompt_tokens"]) == (True, 0.5, 0.5, 1000)
    assert pi["mean_prompt_tokens"] == (1000 if exact else None)
    assert "$0.500" in text and ("not compared" in text) != exact
