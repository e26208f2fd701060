from hypothesis import given
from hypothesis import strategies as st

from tether_tui.report.text.document import CHUNK, chunks
from tether_tui.report.text.lines import fit, overlay, prose, span, spread, text_of, width_of, wrap

TEXT = st.text(
    st.sampled_from("ab  漢字é\u0301🙂\t\n\r\x1b[\x00\u200d\ufe0f") | st.characters(), max_size=120
)
WIDTHS = st.integers(4, 40)


@given(TEXT, WIDTHS)
def test_any_text_wraps_to_the_width_with_nothing_that_a_terminal_acts_on(text, width):
    for row in prose(text, width):
        assert width_of(row) <= width
        assert not set(text_of(row)) & set("\x1b\n\r\t\x00\x9b")


@given(TEXT, WIDTHS)
def test_wrapping_loses_only_spaces(text, width):
    line = (span(text),)
    assert "".join(map(text_of, wrap(line, width))).replace(" ", "") == text_of(line).replace(" ", "")


@given(TEXT, TEXT, WIDTHS)
def test_a_fitted_or_spread_line_is_never_too_wide(left, right, width):
    assert width_of(fit((span(left),), width)) <= width
    assert width_of(spread((span(left),), (span(right),), width)) == width


def test_an_overlay_keeps_the_roles_beneath_it():
    line = overlay((("ab", "x"), ("cd", "y")), [(1, 3)], "z")
    assert line == (("a", "x"), ("b", "x z"), ("c", "y z"), ("d", "y"))


def test_chunks_are_bounded_and_break_at_line_ends_where_there_are_any():
    lines, one_line = "some words\n" * 2000, "x" * (CHUNK * 3 + 1)
    assert "\n".join(chunks(lines)) == lines and "".join(chunks(one_line)) == one_line
    assert max(map(len, [*chunks(lines), *chunks(one_line)])) <= CHUNK
