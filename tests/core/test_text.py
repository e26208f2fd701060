from hypothesis import given
from hypothesis import strategies as some

from tether_tui.core.text import clip_tokens, estimate_tokens, one_line, printable


def test_escapes_go_and_the_text_stays():
    assert printable("\x1b[31mred\x1b[0m \x1b]52;c;aGk=\x07list[int]\r\n\tnext") == "red list[int]\n\tnext"


@given(some.text(some.sampled_from("\x1b[]0;m\x07\x9b\r\\P a")))
def test_nothing_that_a_terminal_acts_on_survives(text):
    assert not set(printable(text)) & set("\x1b\x07\x9b\r")


def test_one_line_is_bounded():
    assert one_line("a\n" * 100, 9) == "a a a a …"


def test_digits_are_counted_as_a_token_each():
    assert estimate_tokens("1234567890" * 10) == 100


def test_clipping_by_tokens_keeps_the_head_and_the_tail():
    clipped = clip_tokens("\n".join(map(str, range(5000))), 200)

    assert clipped.startswith("0\n1\n") and clipped.endswith("4999") and estimate_tokens(clipped) <= 200
