"""The goal of another agent's log is what the user typed."""

import pytest

from tests.support.agent_logs import as_lines
from tether_tui.core import events as ev
from tether_tui.core.state import fold_all
from tether_tui.session.importers.typed import read_turn

TYPED = "totals are a cent off"
OPENED = "<ide_opened_file>The user opened prices.py.</ide_opened_file>"
REMINDER = "<system-reminder>\nBe brief.\n</system-reminder>"


@pytest.mark.parametrize(
    "parts",
    [
        [OPENED, TYPED],
        [f"{OPENED}\n{TYPED}\n{REMINDER}"],
        [f"# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n{TYPED}\n"],
        ["<image name=[Image #1]>", "</image>", TYPED],
        [f'<file name="/shop/prices.py">\nRATE = 1\n</file>\n{TYPED}'],
        [TYPED, "\n--- Content from referenced files ---", "RATE = 1", "\n--- End of content ---"],
    ],
)
def test_what_an_editor_adds_is_a_note(parts):
    turn = read_turn(parts)

    assert turn.typed == [TYPED] and turn.notes


@pytest.mark.parametrize(
    "text", ["<price-tag>1</price-tag> is drawn twice", "What is <ide_selection>?", "# Plan\n1."]
)
def test_markup_that_the_user_typed_stays(text):
    assert read_turn([text]).typed == [text]


def test_a_skill_is_shown_as_it_was_called():
    turn = read_turn([f'<skill name="mend" location="/s/SKILL.md">\nMend it.\n</skill>\n\n{TYPED}'])

    assert turn.typed == [f"/skill:mend {TYPED}"]


def test_a_slash_command_is_the_goal_only_if_the_model_answers_it(opened):
    def record(role, content, **more):
        return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}, **more}

    def command(name, arguments):
        return record(
            "user", f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"
        )

    records = [
        command("model", "opus"),
        record("user", "<local-command-stdout>Set the model.</local-command-stdout>"),
        command("mend", TYPED),
        record("user", "Mend the fault that the user names.", isMeta=True),
        record("assistant", "May I?"),
        record("user", "yes"),
    ]
    events = opened(as_lines(records))

    assert fold_all(events).job.goal == f"/mend {TYPED}"
    assert [event.text for event in events if isinstance(event, ev.NudgeDelivered)] == ["yes"]


def test_geminis_and_qwens_own_record_of_the_typed_text_is_used(opened):
    header = {"sessionId": "s", "projectHash": "p"}
    gemini = {"id": "1", "type": "user", "content": "Expanded.", "displayContent": [{"text": "/mend"}]}
    qwen = {"uuid": "1", "type": "user", "message": {"parts": [{"text": "Expanded."}]}}

    for records in ([header, gemini], [qwen | {"systemPayload": {"displayText": "/mend"}}]):
        assert fold_all(opened(as_lines(records))).job.goal == "/mend"
