"""What a direct attempt is told of the failure, and which suspect it is about."""

import pytest

from tether_tui.core.gate import Failure, Frame
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.project import Project
from tether_tui.workers.direct.prompts import Problem, request
from tether_tui.workers.direct.schedule import Schedule
from tether_tui.workers.direct.suspects import Suspect

TESTS = """\
def same(expected, result):
    assert expected == result

def check(candidate):
    assert candidate("b") == "B"

def test_with_helper():
    # It is loud.
    text = shout("a")
    same("A", text)

def test_with_check():
    check(shout)
"""
FILES = {
    "words.py": "def shout(text):\n    'Loud.'\n    return text\n\ndef hush(text):\n    return text\n",
    "test.py": TESTS,
}
PROJECT = Project(list(FILES), FILES.get, lambda path: path == "test.py")
SHOUT, HUSH = PROJECT.source("words.py").units


def prompt_for(failure):
    suspect, problem = (
        Suspect(SHOUT, 1, {3: 1}),
        Problem("Fix it.", [(failure, PROJECT.test_of(failure))], ""),
    )
    return request(suspect, Excerpt(suspect), "edit", problem, [])


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        ((10, 2), 'def test_with_helper():\n    # It is loud.\n    text = shout("a")\n    same("A", text)'),
        ((13, 5), 'def check(candidate):\n    assert candidate("b") == "B"'),
    ],
)
def test_the_test_code_that_is_shown_has_its_name_comments_and_inputs(lines, shown):
    frames = tuple(Frame("test.py", line, "", TESTS.split("\n")[line - 1].strip()) for line in lines)

    assert f"It must pass this test:\n{shown}\n\n" in prompt_for(
        Failure("test", "AssertionError", frames=frames)
    )


def test_long_values_are_shown_where_they_differ():
    failure = Failure("test", "AssertionError", expected="x" * 500 + " right", actual="x" * 500 + " wrong")

    assert f"got …{'x' * 39} wrong in place of …{'x' * 39} right." in prompt_for(failure)


def test_a_suspect_that_has_been_read_gets_another_run_before_one_that_is_almost_as_likely():
    schedule, runs = Schedule([Suspect(SHOUT, 0.5, {3: 1}), Suspect(HUSH, 0.45, {6: 1})]), []
    while len(runs) < 3:
        attempt = schedule.next()
        runs += [attempt.suspect.unit.name] * attempt.opens_run
        schedule.record("", novel=True)

    assert runs == ["shout", "shout", "hush"]
