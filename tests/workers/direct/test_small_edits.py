import pytest
from hypothesis import given
from hypothesis import strategies as some

from tether_tui.core.gate import Failure, Frame
from tether_tui.judge.run.line_coverage import LineCoverage
from tether_tui.workers.direct.excerpt import MOST_LINES, Excerpt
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
    assert apply_diff(excerpt(), diff, []) == SHOP.replace(LAST, "        return net\n")


def test_lines_at_the_top_go_below_the_docstring_and_bring_their_import():
    diff = "```diff\n def total(self, name):\n+    if math.isnan(name):\n+        return 0\n```"
    text = apply_diff(excerpt(), diff, [])

    assert 'tax."""\n        if math.isnan(name):\n            return 0\n        net = ' in text
    assert "import math\n" in text


def test_a_statement_is_wrapped_and_keeps_its_comment():
    start = "```diff\n-    net = sum(self.items)  # may be empty\n+    try:\n+"
    rest = "        net = sum(self.items)\n+    except TypeError:\n+        net = 0\n```"
    text = apply_diff(excerpt(), start + rest, [])

    assert "        try:\n            net = sum(self.items)\n        except TypeError:\n" in text
    assert "# may be empty" in text


@pytest.mark.parametrize("line", [10, 12])
def test_of_two_equal_lines_the_one_that_is_likelier_is_changed(line):
    text = apply_diff(excerpt(), "```diff\n-        net -= 1\n+        net -= 5\n```", [line])

    assert [number for number, each in enumerate(text.split("\n"), 1) if "-= 5" in each] == [line]


def test_a_file_with_tabs_gets_tabs():
    go = "package a\n\nfunc F(n int) int {\n\tn++\n\treturn n\n}\n"
    diff = "```diff\n \tn++\n+    if n < 0 {\n+        return 0\n+    }\n```"

    assert apply_diff(excerpt(go, "a.go"), diff, [4]) == go.replace(
        "++\n", "++\n\tif n < 0 {\n\t\treturn 0\n\t}\n"
    )


@pytest.mark.parametrize("margin", ["", " ", "  ", "    ", " " * 9, "\t", " \t\t"])
def test_python_with_tabs_takes_a_diff_with_any_margin(margin):
    tabbed = SHOP.replace("    ", "\t")
    lines = ["return net * RATES[name]", "if not name:", "    return net", "return 0"]
    diff = "\n".join(sign + margin + line for sign, line in zip("-+++", lines, strict=True))

    assert apply_diff(excerpt(tabbed), f"```diff\n{diff}", []) == tabbed.replace(
        "return net * RATES[name]", "if not name:\n\t\t\treturn net\n\t\treturn 0"
    )


def test_a_diff_of_lines_that_are_not_there_is_refused():
    with pytest.raises(Unusable, match="does not fit"):
        apply_diff(excerpt(), "```diff\n     if net > 100:\n-    return gross\n+    return net\n```", [])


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
        text = apply_diff(excerpt(), f"```diff\n{diff}", [])
    except Unusable:
        return
    assert text.endswith(SHOP[SHOP.index("\n    def __repr__") :]) and CodeFile("shop.py", text).module


def test_each_part_of_a_diff_may_have_its_own_margin():
    diff = "```diff\n- if net > 100:\n+ if net > 100:\n-        net -= 1\n+        net -= 2\n```"

    assert apply_diff(excerpt(), diff, []) == SHOP.replace("net -= 1", "net -= 2", 1)


def test_a_line_whose_margin_differs_from_its_old_line_takes_the_old_one():
    diff = "```diff\n-    if net > 100:\n+ if net >= 100:```"

    assert apply_diff(excerpt(), diff, []) == SHOP.replace("> 100", ">= 100")


def test_a_diff_that_breaks_off_is_applied_as_far_as_it_parses():
    diff = "```diff\n-    return net * RATES[name]\n+    net += 1\n+    return net\n+    if name in (\n"

    assert apply_diff(excerpt(), diff, []) == SHOP.replace(LAST, "        net += 1\n        return net\n")


def test_each_round_edits_every_likely_line_once_and_knows_what_was_tried():
    suspect = Suspect(excerpt().unit, 1, {9: 0.6, 13: 0.4}, partly_works=True)
    schedule = Schedule([suspect])
    attempts = []
    for change in (f"-{LAST}+return net", "-if net > 100:\n+if net:", ""):
        attempts.append(schedule.next())
        schedule.record(f"```diff\n{change}\n```", novel=True)

    assert [each.lines for each in attempts] == [
        {9: (), 13: ()},
        {9: ()},
        {9: ("if net:",), 13: ("return net",)},
    ]
    assert [(each.cause_first, each.temperature) for each in attempts] == [(False, 0.3)] * 2 + [(True, 0.8)]


def test_a_line_that_only_opens_a_call_is_not_offered_for_an_edit():
    code = "def total(net):\n    rate = 2\n    return round(\n        net * rate,\n    )\n"

    assert excerpt(code).likeliest()[0] == 4


def test_code_that_an_insertion_goes_on_to_copy_is_dropped():
    reply = "```diff\n         net -= 1\n+    if not net:\n+        return 0\n+    return net * RATES[name]\n"

    assert apply_diff(excerpt(), reply, [12]) == SHOP.replace(
        LAST, f"        if not net:\n            return 0\n{LAST}"
    )


def test_repr_is_no_suspect_just_because_the_runner_called_it():
    found = suspects(SHOP, (), failing={7, 9, 11, 13, 16}, passing={7, 9, 11, 13})

    assert found[0].unit.name == "Basket.total" and found[0].partly_works


def test_a_table_that_the_failing_lines_read_is_a_suspect():
    found = suspects(SHOP + "\n" * 200, (), failing={7, 9, 11, 13}, passing={7})

    assert [(each.unit.name, each.unit.start) for each in found[:2]] == [("Basket.total", 5), ("RATES", 1)]


def test_in_a_long_function_the_line_that_crashed_comes_first_until_it_comes_back_unchanged():
    source = SHOP.replace(
        "        if net > 100:\n",
        "".join(f"        x{n} = {n}\n" for n in range(300)) + "        if net > 100:\n",
    )
    crash = Frame("shop.py", 313, code=LAST.strip())
    schedule = Schedule(
        suspects(source, (crash,), failing={7, 200, 313}, passing={7, 200, 313}, kind="KeyError")
    )
    first = schedule.next()
    reply = f"```diff\n-{LAST}+{LAST}```"
    schedule.record(reply, novel=False)
    second = schedule.next()

    assert list(first.lines) == [313, *second.lines]
    assert len(first.excerpt.lines) <= MOST_LINES and "\n...\n" in first.excerpt.text
