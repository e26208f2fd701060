import json
import re

import pytest

from tether_tui.workers.direct.diff_form import grammar
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.source import CodeFile
from tether_tui.workers.direct.suspects import Suspect

LONG = "names = " + " + ".join(["name"] * 300)
CODE = f"""\
def greet(name):
    if name == "é\\n":
        name = name.title()  # as on the card
    {LONG}
    return name[:3]
"""
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^]\\])*\]|\{[\d,]+\}|[a-z]+|\S')


def allows(reply, tried, cause_first=False):
    """The grammar has no recursion, so it is a regular expression."""
    excerpt = Excerpt(Suspect(CodeFile("a.py", CODE).units[0], 1, {}))
    rules = dict(
        rule.split(" ::= ", 1) for rule in grammar(excerpt, tried, cause_first=cause_first).split("\n")
    )

    def pattern(token):
        if token in rules:
            return f"(?:{''.join(map(pattern, TOKEN.findall(rules[token])))})"
        if token.startswith('"'):
            return f"(?:{re.escape(json.loads(token))})"
        return "(?:" if token == "(" else token.replace("&&", "&")

    return bool(re.fullmatch(pattern("root"), reply))


@pytest.mark.parametrize(
    ("new", "is_allowed"),
    [
        ("return name[:4]\n```", True),
        ("return name\n    ", True),
        ("return name[:3].strip()```", True),
        ("return name[:3] or None  #\n```", True),
        ("name += '!'\n+ return name[:3]\n```", True),
        ("return name[:3]\n```", False),
        ("return name[:3]  #\n```", False),
        ("return name[:3] <code>\n```", False),
        ("return name[:4]  # one more\n```", False),
        ("return name[:2]\n```", False),
    ],
)
def test_a_line_cannot_come_back_as_it_was_or_as_an_earlier_reply_had_it(new, is_allowed):
    assert allows(f" return name[:3]\n+ {new}", {5: ["  return name[:2]  #"]}) == is_allowed


@pytest.mark.parametrize(
    ("new", "is_allowed"),
    [
        ('if name == "é\\n" or not name:', True),
        ('if name != "é\\n":', True),
        ('if name == "é\\n":', False),
        ("pass", False),
        ("if name:\n+     name = 1", False),
    ],
)
def test_a_line_that_opens_a_block_gives_way_to_one_of_its_kind(new, is_allowed):
    assert allows(f' if name == "é\\n":\n+ {new}\n```', {2: []}) == is_allowed


def test_dropping_a_comment_is_no_change():
    old = " name = name.title()  # as on the card\n+ name = name."

    assert allows(old + "upper()\n```", {3: []})
    assert not allows(old + "title()\n```", {3: []})


def test_only_the_open_lines_can_be_changed_and_a_long_one_is_among_them():
    assert allows(f" {LONG}\n+ names = name\n```", {4: []})
    assert not allows(" return name[:3]\n+ return name\n```", {4: []})


def test_the_cause_comes_before_the_diff():
    diff = " return name[:3]\n+ return name\n```"

    assert allows(f" that `name[:3]` cuts the name.\n\n```diff\n-{diff}", {5: []}, cause_first=True)
    assert not allows(diff, {5: []}, cause_first=True)
