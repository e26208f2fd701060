from tether_tui.core.gate import CommandRun, Expectation, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.judge.judgement import Judgement
from tether_tui.report.check import as_annotations, as_markdown

HOSTILE = "a | <b>@all</b> 100%\n::error::forged\x1b[2J"
RESULT = GateResult(
    "green",
    (CommandRun("t", 0),),
    findings=(Finding("special_casing", "a,b.py", HOSTILE, 3, "suspect"),),
    expectations=(Expectation("t", "t.py", 1, "1", "2"),),
)
CHECKED = Judgement(Verdict("suspect", "Look."), RESULT, ("a,b.py",), RESULT)


def test_text_from_a_change_cannot_become_a_workflow_command():
    headline, finding, expectation = as_annotations(CHECKED, "sub/", fails=True)
    assert headline.startswith("::error ")
    assert finding.endswith(",file=sub/a%2Cb.py,line=3::a | <b>@all</b> 100%25%0A::error::forged")
    assert expectation.endswith("before: 1%0Anow: 2")


def test_text_from_a_change_cannot_become_markup():
    row = next(line for line in as_markdown(CHECKED) if "forged" in line)
    assert row.endswith(r"| a \| \<b\>\@all\</b\> 100%<br>::error::forged |")
