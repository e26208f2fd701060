import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tether_tui.core.text import estimate_tokens
from tether_tui.judge.runners.log import trimmed_log

CUT = re.compile(r"^\[… ([\d,]+) lines? left out …\]$")
PASSES = [f"  passed: the case with number {number}" for number in range(80)]


def failure(number, gap):
    return [
        f"FAIL case {number}",
        *gap,
        f"  Expected: {number}00",
        f"  Received: {number}99",
        *gap,
        "  at a.rb:3",
    ]


@pytest.mark.parametrize("gap", [[], [""]])
def test_failures_are_kept_whole_and_the_summary_follows(gap):
    failures = [line for number in range(1, 40) for line in failure(number, gap)]
    lines = trimmed_log("\n".join([*PASSES, *failures, "119 tests, 39 failures"])).split("\n")
    assert lines[0] == "[… 80 lines left out …]" and lines[-1] == "119 tests, 39 failures"
    kept = lines[1:-2]
    assert kept and kept == failures[: len(kept)] and len(kept) % len(failure(1, gap)) == 0


def test_a_short_log_keeps_its_repeated_lines():
    log = "\n".join(["FAIL a", "  Expected: 1", "  Received: 2", "FAIL b", "  Expected: 1", "  Received: 3"])
    assert trimmed_log(log) == log


def test_a_log_that_names_no_trouble_keeps_its_end():
    assert trimmed_log("\n".join([*PASSES, "stopping here"])).endswith(f"{PASSES[-1]}\nstopping here")


@given(
    st.lists(st.sampled_from(["", "FAIL", "  expected 1", "3 tests", "x" * 150, "  漢" * 40]), max_size=60)
)
def test_every_line_is_in_its_place_or_counted_in_a_cut(middle):
    lines = ["first", *middle, "last"]
    log, place = trimmed_log("\n".join(lines), 300), 0
    for line in log.split("\n"):
        cut = CUT.match(line)
        assert cut or line == lines[place]
        place += int(cut[1]) if cut else 1
    assert place == len(lines) and estimate_tokens(log) <= 300
