import pytest
from hypothesis import given
from hypothesis import strategies as some

from tether_tui.core.gate import Failure, Frame
from tether_tui.judge.run.line_coverage import LineCoverage
from tether_tui.workers.direct.excerpt import MOST_LINES, Excerpt, Place
from tether_tui.workers.direct.project import Clues, Project
from tether_tui.workers.direct.schedule import Schedule
from tether_tui.workers.direct.small_edit import apply_diff, is_diff
from tether_tui.workers.direct.source import CodeFile
from tether_tui.workers.direct.splice import Unusable
from tether_tui.workers.direct.suspects import Suspect, find_suspects

SHOP = '''\
RATES = {"tea": 0.2}


class Basket:
    def total(self, name):
        """The sum, with tax."""
        net = sum(self.items)  # may be empty

        if net > 100:
            net -= 1
        if net > 200:
            net -= 1
        return net * RATES[name]

    def __repr__(self):
        return "Basket"
'''
TESTS = "def test_total():\n    assert Basket().total('tea') == 12\n"
LAST = "        return net * RATES[name]\n"


def excerpt(text=SHOP, path="shop.py"):
    unit = CodeFile(path, text).units[0]
    return Excerpt(Suspect(unit, 1, dict.fromkeys(range(unit.start + 2, unit.end + 1), 0.1)))


def suspects(source, frames, failing, passing, kind="AssertionError"):
    files = {"shop.py": source, "test_shop.py": TESTS}
    failure = Failure("test_shop.py::test_total", kind, frames=(Frame("test_shop.py", 2), *frames))
    ran = LineCoverage({"red": {"shop.py": frozenset(failing)}}, {"green": {"shop.py": frozenset(passing)}})
    project = Project(list(files), files.get, lambda path: path.startswith("test"))
    return find_suspects(project, Clues("Fix it.", [failure], "", ran))


@pytest.mark.parametrize(
    "diff",
    [
        "```diff\n-    return net * RATES[name]\n+    return net\n```",
        "```diff\n-    return net * RATES[name]\n+    return net\n    ",
        "```diff\n-    return net * RATES[name]\n+     return net  # fixed\n```\nThat is all.",
        "```diff\n- return net*RATES[name]\n+ return net\n```",
        "--- a\n+++ b\n@@ -1 +1 @@\n     made up\n-        return net * RATES[name]\n+        return net",
    ],
    ids=["plain", "ended by the grammar", "one space off", "no indentation", "with headers"],
)
def test_a_line_is_changed_however_the_diff_is_written(diff):
    assert is_diff(diff)
    assert apply_diff(excerpt(), diff, 0) == SHOP.replace(LAST, "        return net\n")


def test_lines_at_the_top_go_below_the_docstring_and_bring_their_import():
    start = excerpt().beginning(Place("guard", 5))
    text = apply_diff(excerpt(), start + " math.isnan(name):\n+        return 0\n```", 5)

    assert 'tax."""\n        if math.isnan(name):\n            return 0\n        net = ' in text
    assert "import math\n" in text


def test_a_statement_is_wrapped_and_keeps_its_comment():
    start = excerpt().beginning(Place("wrap", 7))
    rest = "        net = sum(self.items)\n+    except TypeError:\n+        net = 0\n```"
    text = apply_diff(excerpt(), start + rest, 7)

    assert "        try:\n            net = sum(self.items)\n        except TypeError:\n" in text
    assert "# may be empty" in text


@pytest.mark.parametrize("line", [10, 12])
def test_of_two_equal_lines_the_one_that_was_asked_for_is_changed(line):
    text = apply_diff(excerpt(), "```diff\n-        net -= 1\n+        net -= 5\n```", line)

    assert [number for number, each in enumerate(text.split("\n"), 1) if "-= 5" in each] == [line]


def test_a_file_with_tabs_gets_tabs():
    go = "package a\n\nfunc F(n int) int {\n\tn++\n\treturn n\n}\n"
    diff = "```diff\n \tn++\n+    if n < 0 {\n+        return 0\n+    }\n```"

    assert apply_diff(excerpt(go, "a.go"), diff, 4) == go.replace(
        "++\n", "++\n\tif n < 0 {\n\t\treturn 0\n\t}\n"
    )


def test_a_diff_of_lines_that_are_not_there_is_refused():
    with pytest.raises(Unusable, match="does not fit"):
        apply_diff(excerpt(), "```diff\n     if net > 100:\n-    return gross\n+    return net\n```", 0)


LINES = [
    "+",
    "-",
    "+  x = (",
    "+    pass",
    "+\0",
    '+"""',
    " ...",
    "```",
    *(m + t for m in "- " for t in excerpt().lines.values()),
]


@given(some.lists(some.sampled_from(LINES), max_size=9).map("\n".join))
def test_any_diff_gives_a_file_that_parses_or_is_refused(diff):
    try:
        text = apply_diff(excerpt(), f"```diff\n{diff}", 0)
    except Unusable:
        return
    assert text.endswith(SHOP[SHOP.index("\n    def __repr__") :]) and CodeFile("shop.py", text).module


def test_the_grammar_for_any_place_quotes_real_lines():
    grammar = excerpt('def f():\n    pass\n    return "é\\n"\n').grammar(Place("anywhere"))

    assert '("return \\"é\\\\n\\"") "\\n+"' in grammar


def test_code_that_an_insertion_goes_on_to_copy_ends_the_reply_and_is_dropped():
    place = Place("guard", 12)
    reply = excerpt().beginning(place) + " not net:\n+        return 0\n"
    copied = reply + "+    return net * RATES[name]\n"

    assert not excerpt().is_copying(place, reply) and excerpt().is_copying(place, copied)
    assert apply_diff(excerpt(), copied, 12) == SHOP.replace(
        LAST, f"        if not net:\n            return 0\n{LAST}"
    )


def test_repr_is_no_suspect_just_because_the_runner_called_it():
    found = suspects(SHOP, (), failing={7, 9, 11, 13, 16}, passing={7, 9, 11, 13})

    assert found[0].unit.name == "Basket.total" and found[0].partly_works


def test_a_table_that_the_failing_lines_read_is_a_suspect():
    found = suspects(SHOP + "\n" * 200, (), failing={7, 9, 11, 13}, passing={7})

    assert [(each.unit.name, each.unit.start) for each in found[:2]] == [("Basket.total", 5), ("RATES", 1)]


def test_in_a_long_function_the_first_edit_is_at_the_line_that_crashed_and_the_next_ones_move_on():
    source = SHOP.replace(
        "        if net > 100:\n",
        "".join(f"        x{n} = {n}\n" for n in range(300)) + "        if net > 100:\n",
    )
    crash = Frame("shop.py", 313, code=LAST.strip())
    schedule = Schedule(
        suspects(source, (crash,), failing={7, 200, 313}, passing={7, 200, 313}, kind="KeyError")
    )
    attempts = []
    for _ in range(6):
        attempts.append(schedule.next())
        schedule.record(attempts[-1], novel=True)

    assert attempts[0].place == Place("change", 313)
    assert {attempt.place.kind for attempt in attempts} >= {"change", "guard", "anywhere"}
    assert len(attempts[0].excerpt.lines) <= MOST_LINES and "\n...\n" in attempts[0].excerpt.text
