import re

from hypothesis import given
from hypothesis import strategies as st

from tether_tui.core.files import File
from tether_tui.patch.diff import diff_file
from tether_tui.report.text.interdiff import interdiff

ORIGINAL = [f"line {number}" for number in range(40)]
EDITS = st.lists(
    st.tuples(st.integers(0, 40), st.integers(0, 3), st.lists(st.sampled_from("abc"), max_size=3))
)


def as_file(lines):
    return File("".join(f"{line}\n" for line in lines).encode())


def patch(after, before=ORIGINAL):
    return (
        {} if after == before else {"f": diff_file("f", as_file(before) if before else None, as_file(after))}
    )


def edited(edits):
    lines = list(ORIGINAL)
    for start, count, new in edits:
        lines[start : start + count] = new
    return lines


def applied(hunks, lines):
    """Strictly: each hunk must fit at the very line that it names."""
    result, position = [], 0
    for row in hunks.splitlines():
        if header := re.match(r"@@ -(\d+),(\d+) \+(\d+),(\d+)", row):
            start = int(header[1]) - (header[2] != "0")
            result += lines[position:start]
            position = start
            assert len(result) == int(header[3]) - (header[4] != "0")
            continue
        if row[0] != "+":
            assert lines[position] == row[1:]
            position += 1
        if row[0] != "-":
            result.append(row[1:])
    return result + lines[position:]


@given(EDITS, EDITS)
def test_the_difference_turns_the_first_result_into_the_second(first, second):
    one, other = edited(first), edited(second)
    hunks = "".join(diff.hunks for diff in interdiff(patch(one), patch(other)))
    assert applied(hunks, one) == other


def test_what_both_patches_do_is_left_out():
    shared = (2, 1, ["a"])
    [diff] = interdiff(patch(edited([shared])), patch(edited([shared, (30, 1, ["b"])])))
    assert (diff.added, diff.removed) == (1, 1) and "-line 30\n+b\n" in diff.hunks


def test_two_new_files_are_compared_with_each_other():
    [diff] = interdiff(patch(["a", "b"], []), patch(["a", "c"], []))
    assert diff.hunks == "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"


def test_patches_of_different_originals_are_not_forced_together():
    [diff] = interdiff(patch(["b"], ["a"]), patch(["b"], ["z"]))
    assert (diff.hunks, diff.note) == ("", "they began from different files")
