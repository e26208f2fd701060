import csv

import pytest

from tests.support.evals import made_up
from tether_tui.evals.report import as_csv, as_markdown, as_text
from tether_tui.evals.suite import InvalidTask
from tether_tui.evals.table import Table, csv_text


def test_the_table_gives_each_rate_with_its_interval():
    lines = as_text(made_up({"ollama/m": "✓ " * 12 + "✗ " * 8})).splitlines()
    assert lines[3].split() == ["ollama/m", "12/20", "60%", "39–78%", "4/20"]


def test_the_leader_is_named_first_and_noise_is_called_noise():
    text = as_text(made_up({"a": "✗ ✗ ✗ ✓", "b": "✓ ✓ ✓ ✗"}))
    assert "b leads a by 50 points: within noise (better on 3 of 4 tasks, worse on 1; p = 0.625)." in text


def test_all_that_the_figures_leave_out_is_said():
    text = as_text(made_up({"m": "✓ ! ·"}, left_out=6, broken=(InvalidTask("odd", "It has no repo."),)))
    assert "Left out 6 of the suite's 10 tasks." in text
    assert "Broken task odd: It has no repo." in text
    assert "Server failure with m: Nothing listens" in text
    assert "tether eval --resume 5eed0001" in text


def test_a_name_cannot_break_out_of_its_markdown_cell():
    text = as_markdown(made_up({"m": "✓"}, tasks=["a|b\n<img> [x](y) \x1b[31m_z_ snake_case"]))
    assert r"| a\|b \<img\> \[x\](y) \_z\_ snake_case | solved in 1 step |" in text


def test_columns_line_up_around_wide_characters():
    assert Table(["Name", "N"], [["模型模型", "1"], ["a", "20"]]).text() == [
        "Name       N",
        "模型模型   1",
        "a         20",
    ]


def test_csv_has_a_row_for_each_run():
    rows = list(csv.DictReader(as_csv(made_up({"m": "✓ ⚑"}, tasks=['a,"b"', "c"])).splitlines()))
    assert [(row["task_id"], row["outcome"], row["steps"], row["tampered"]) for row in rows] == [
        ('a,"b"', "solved", "1", "0"),
        ("c", "failed", "10", "1"),
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-x", "@SUM(A1)", "007", "23e456", "1-2", "3/4", "TRUE", "mar23"]
)
def test_text_that_a_spreadsheet_would_convert_stays_text(text):
    assert csv_text([[f"\t{text}"]]) == f"'{text}\n"


def test_ordinary_text_and_numbers_are_written_as_they_are():
    assert (
        csv_text([["Python/3", "04-pages", "k3v9x2", -0.2, 7, None]]) == "Python/3,04-pages,k3v9x2,-0.2,7,\n"
    )
