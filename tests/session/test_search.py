import pytest

from tests.support.sessions import edit, ending, fixed, opening, save, stamped, step
from tether_tui.core import events as ev
from tether_tui.session import store
from tether_tui.session.index import list_sessions
from tether_tui.session.search import search


def found(text):
    return {session.id: excerpt for session, excerpt in search(list_sessions(), text)}


@pytest.fixture(autouse=True)
def sessions():
    looking = step(
        "bash", {"command": 'grep "C:\\Tax" .'}, "a\nÉCLAIR 税率 [x]+\nb", text="Perhaps rounding."
    )
    save(
        stamped(
            [*opening("wanted", goal="Mend VAT."), *looking, ev.NudgeQueued(1, "Mind the cents"), *edit()]
        )
    )
    save(stamped([*opening("other2"), *ending("gave_up")]))


@pytest.mark.parametrize(
    ("text", "excerpt"),
    [
        ("vat", "Mend VAT."),
        ("PRICES.PY", "prices.py"),
        ("rounding", "Perhaps rounding."),
        ('"c:\\tax"', 'grep "C:\\Tax" .'),
        ("éclair 税率", "ÉCLAIR 税率 [x]+ b"),
        ("[x]+", "ÉCLAIR 税率 [x]+ b"),
        ("the cents", "Mind the cents"),
    ],
)
def test_goals_paths_and_all_that_was_said_are_searched_as_plain_text(text, excerpt):
    assert found(text) == {"wanted": excerpt}


@pytest.mark.parametrize("text", ["SessionStarted", "max_steps", "Be brief", "\\n", "mend.*", "\udcff"])
def test_the_form_of_a_log_and_the_fixed_prompt_match_nothing(text):
    assert found(text) == {}


def test_a_log_that_is_damaged_or_gone_does_not_stop_the_search():
    save(fixed("broken"))
    save(fixed("gone22"))
    sessions = list_sessions()
    store.log_path("broken").write_bytes(b"\xff rounding\n")
    store.log_path("gone22").unlink()
    assert [session.id for session, _ in search(sessions, "rounding")] == ["wanted"]
