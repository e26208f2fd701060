import pytest

from tests.support.stories import BUGGY, CHEAT, FIXED, diff
from tether_tui.core.files import FileDiff
from tether_tui.report.text.diff import diff_blocks
from tether_tui.report.text.lines import text_of, width_of


def drawn(*diffs, width=100, **options):
    return [line for block in diff_blocks(diffs, **options) for line in block(width)]


def with_role(lines, role):
    return "".join(text for line in lines for text, roles in line if role in roles.split())


def test_only_the_changed_words_are_picked_out_and_syntax_stays():
    lines = drawn(diff(BUGGY, FIXED))
    assert with_role(lines, "added_word") == "(1 + )"
    assert with_role(lines, "removed_word") == ""
    assert with_role(lines, "keyword") == "defreturnreturn"


def test_lines_with_little_in_common_are_not_picked_apart():
    assert with_role(drawn(diff("import os\n", "value = compute(1, 2)\n")), "added_word") == ""


def test_side_by_side_puts_the_old_line_beside_the_new():
    old, new = text_of(drawn(diff(BUGGY, FIXED), split=True)[-1]).split("│")
    assert old.split() == ["3", "-", "return", "sum(prices)", "*", "rate"]
    assert new.split()[:2] == ["3", "+"]


def test_lines_that_no_test_ran_are_marked_by_a_sign():
    rows = [text_of(line) for line in drawn(diff(BUGGY, CHEAT), uncovered={"prices.py": (5,)})]
    assert "no test ran 1 changed line" in rows[1]
    assert [row[:3] for row in rows[2:] if "!" in row] == ["5!+"]


def test_each_hunk_counts_from_its_own_header():
    before = "".join(f"line {n}\n" for n in range(1, 40))
    after = before.replace("line 2\n", "").replace("line 30\n", "thirty\n")
    rows = [text_of(line).split() for line in drawn(diff(before, after, "notes"))]
    assert ["30", "-", "line", "30"] in rows and ["29", "+", "thirty"] in rows


def test_a_binary_file_is_named_with_its_note():
    assert text_of(drawn(FileDiff("a.png", "added", note="binary"))[0]).split() == ["a.png", "new,", "binary"]


@pytest.mark.parametrize("split", [False, True])
def test_hostile_lines_keep_their_place_and_the_width(split):
    hunks = (
        "@@ -1,3 +1,3 @@\n-a\rb\x0c\r\n+漢\x1b[2J"
        + "字" * 500_000
        + "\n\\ No newline at end of file\n last\n"
    )
    lines = drawn(FileDiff("[/x].py", "modified", hunks), width=41, split=split)
    assert max(map(width_of, lines)) <= 41 and len(lines) < 400
    assert text_of(lines[-1]).split()[:2] == ["2", "last"]
