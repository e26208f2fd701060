import pytest

from tether_tui.report.text.lines import text_of
from tether_tui.report.text.markdown import markdown


@pytest.mark.parametrize(
    "text",
    [
        "call __init__ on <tool_call>",
        "a * b * c and f(*args, **kwargs)",
        "2*3*4",
        "[link](http://x)",
        "    x = 1",
    ],
)
def test_what_only_looks_like_markup_is_shown_as_written(text):
    assert [text_of(line) for line in markdown(text, 80)] == [text]


def test_headings_lists_emphasis_and_code_are_rendered():
    lines = markdown("# Plan\n- use **sum** and `rate`\n```python\nreturn 1\n```\ndone", 80)
    assert [text_of(line) for line in lines] == ["Plan", "• use sum and rate", "▏ return 1", "done"]
    assert {("sum", "bold"), ("rate", "code"), ("return", "keyword")} <= {
        span for line in lines for span in line
    }


def test_code_is_coloured_before_its_fence_closes_and_an_unknown_language_is_plain():
    assert ("def", "keyword") in markdown("```py\ndef f(", 80)[0]
    assert text_of(markdown("```no-such\n# x\n```", 80)[0]) == "▏ # x"
