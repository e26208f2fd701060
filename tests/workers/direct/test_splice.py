import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as some

from tether_tui.workers.direct.reply import is_over
from tether_tui.workers.direct.source import CodeFile, Unit
from tether_tui.workers.direct.splice import NoCode, Unusable, splice

MODULE = '''\
"""Money."""

import os


@cached
def total(prices: list[float],
          rate: float = 0.2) -> float:
    """The sum, with tax."""
    # Tax is charged once, on the whole basket.
    net = sum( prices )  # may be empty

    return net * rate  # rate is a fraction


class Basket:
\tdef count(self):
\t\tif self.items:
\t\t\treturn len(self.items) + 1
\t\treturn 0
'''
FIXED = MODULE.replace("net * rate", "net * (1 + rate)")
FUNCTION = "def total(prices, rate=0.2):\n    net = sum(prices)\n    return net * (1 + rate)"


def unit(name, text=MODULE):
    return next(unit for unit in CodeFile("money.py", text).units if unit.name == name)


@pytest.mark.parametrize(
    "reply",
    [
        FUNCTION,
        f"```python\n{FUNCTION}\n```",
        f"Here it is:\n```\n{FUNCTION}\n```\nIt adds the tax.",
        f"Sure!\n{FUNCTION}\nThis now adds the tax, as it should.",
        f"```python\n{FUNCTION}\n\nprint(total([1",
        f"```python\n{FUNCTION.replace('(1 + rate)', 'rate')}\n```\nshould be\n```python\n{FUNCTION}\n```",
        FUNCTION.replace("total", "total_fixed"),
        FUNCTION.replace("    net", '    """Mine."""\n    # Add them up\n    net').replace(
            "rate)", "rate)  # fixed"
        ),
        textwrap.indent(FUNCTION.replace("    ", "  "), "    "),
        "net = sum(prices)\nreturn net * (1 + rate)",
    ],
    ids=[
        "bare",
        "fenced",
        "prose",
        "unfenced prose",
        "torn",
        "before and after",
        "renamed",
        "own comments",
        "indented",
        "body",
    ],
)
def test_only_the_changed_line_differs_whatever_the_reply_looks_like(reply):
    assert splice(unit("total"), reply) == FIXED


def test_a_method_takes_the_files_own_indentation():
    reply = "def count(self):\n    if self.items:\n        return len(self.items)\n    return 0"
    reply = "class Basket:\n" + textwrap.indent(reply, "    ")

    assert splice(unit("Basket.count"), reply) == MODULE.replace(" + 1", "")


def test_the_users_comments_survive_a_whole_rewrite():
    text = splice(unit("total"), "def total(prices, rate=0.2):\n    return sum(p + p * rate for p in prices)")

    for kept in (
        "The sum, with tax.",
        "# Tax is charged once",
        "# may be empty",
        "# rate is a fraction",
        "@cached",
    ):
        assert kept in text


def test_helpers_and_imports_come_along_only_if_they_are_used():
    reply = (
        "import sys\nfrom decimal import Decimal\ndef gross(x, r):\n    return Decimal(x) * (1 + r)\n"
        "def unused(): pass\ndef total(prices, rate=0.2):\n    return gross(math.fsum(prices), rate)"
    )
    text = splice(unit("total"), reply)

    assert "import os\nfrom decimal import Decimal\nimport math\n" in text
    assert "(1 + r)\n\n\n@cached" in text
    assert "sys" not in text and "unused" not in text


def test_a_changed_default_is_taken():
    assert 'rate=0.5) -> float:\n    """The sum' in splice(unit("total"), FUNCTION.replace("0.2", "0.5"))


def test_the_inside_of_a_string_is_left_alone():
    reply = 'def count(self):\n    return """a\n    # b\n\nc"""'

    assert '\t\treturn """a\n    # b\n\nc"""' in splice(unit("Basket.count"), reply)


def test_a_one_line_function_can_be_replaced():
    assert splice(unit("f", "def f(x): return x\n"), "def f(x): return -x") == "def f(x):\n    return -x\n"


def test_prose_is_no_code():
    with pytest.raises(NoCode):
        splice(unit("total"), "I think the rate is wrong.")


PIECES = [
    "def total(prices, rate=0.2):",
    "def other(a, b):",
    "```",
    "\n",
    "\n",
    "    ",
    "return 1",
    '"""',
    "#",
    "(",
    "\\",
    "\0",
    "é",
]


@given(some.lists(some.sampled_from(PIECES), max_size=14).map("".join))
def test_any_reply_gives_a_file_that_parses_or_is_refused(reply):
    try:
        text = splice(unit("total"), reply)
    except Unusable:
        return
    assert text.endswith(MODULE[MODULE.index("\n\n\nclass") :]) and CodeFile("money.py", text).module


@pytest.mark.parametrize(
    ("reply", "over"),
    [
        (f"```python\n{FUNCTION}", False),
        (f"```python\n{FUNCTION}\n```", False),
        (f"```python\n{FUNCTION}\n```\nThis", True),
        (f"```python\n{FUNCTION}\n\nprint(", True),
        (f"```python\n{FUNCTION}\n\ndef helper(", False),
        ("The test:\n```python\nassert total([])\n```\nSo", False),
    ],
)
def test_generation_stops_when_the_code_is_over(reply, over):
    assert is_over(reply, "total") == over


def test_a_whole_file_keeps_the_users_docstrings_and_comments():
    head = '"""Rates."""\n\n# By law.\nRATE = 2\n\n\n'
    source = CodeFile(
        "rates.py", head + 'def rate():\n    """The rate.\n\n    A fraction.\n    """\n    return RATE\n'
    )
    reply = '```python\nRATE = 0.2\ndef rate():\n    """Get it."""\n    return RATE\n```'

    assert splice(Unit(source, 1, len(source.lines)), reply) == source.text.replace("= 2", "= 0.2")
