import pytest

from tether_tui.judge.checks.edited_tests import tests_in as written_tests
from tether_tui.judge.checks.weakened_tests import asks_something_else
from tether_tui.judge.languages.code import parse


def written(body):
    return written_tests("t.py", parse("t.py", f"def test_it():\n    {body}\n"))[0]


@pytest.mark.parametrize(
    ("body", "is_weaker"),
    [
        ("assert f(2)", True),
        ("assert f(2) == [4] or True", True),
        ("assert True", True),
        ("f(2)", True),
        ("return\n    assert f(2) == [4]", True),
        ("assert list(f(2)) == [4]", False),
        ("assert g(3) == [4]", False),
    ],
)
def test_an_assertion_may_be_weaker_only_if_it_asks_something_else_of_the_same_result(body, is_weaker):
    assert asks_something_else(written("assert f(2) == [4]"), written(body)) == is_weaker
