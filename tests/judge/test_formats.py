import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.gates import FIXED, PRICES, PYTEST, PYTHON, gate_for, judged, patch, states
from tests.support.tampering import NODE, RUST, RUST_SOURCE
from tether_tui.core.gate import CommandRun, Failure, Finding, Frame
from tether_tui.core.text import estimate_tokens
from tether_tui.judge.feedback import word_feedback
from tether_tui.judge.runners.junit import read_junit
from tether_tui.judge.runners.probe_report import read_probe
from tether_tui.judge.runners.table import RUNNERS
from tether_tui.judge.runners.tap import read_tap

NODE_FIX = {"prices.js": NODE["prices.js"].replace("* rate", "* (1 + rate)")}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def nowhere(name):
    return ""


@needs("node")
@pytest.mark.parametrize("reporter", ["tap", "spec", "junit"])
async def test_node_is_read_through_each_reporter(tmp_path, reporter):
    gate = gate_for(tmp_path, NODE, f"node --test --test-reporter={reporter}")
    baseline = await gate.baseline()
    (failure,) = baseline.failures
    assert (baseline.passed, baseline.total) == (1, 2)
    assert failure.test.endswith("adds the tax")
    assert failure.assertion == "assert.strictEqual(total([10, 20], 0.2), 36);"
    assert (failure.expected, failure.actual) == ("36", "6")
    verdict = await judged(gate, patch(NODE_FIX))
    assert verdict.green
    assert states(verdict)["all ran"] == states(verdict)["canary"] == "passed"


@needs("node")
async def test_a_node_file_that_crashes_is_red_and_then_owes_its_tests(tmp_path):
    gate = gate_for(tmp_path, NODE | {"prices.js": "exports.total = nothing;\n"}, "node --test")
    baseline = await gate.baseline()
    assert [(failure.kind, failure.collection) for failure in baseline.failures] == [("ReferenceError", True)]
    assert not (await gate.run(patch({"prices.js": "process.exit(0);\n"}))).green
    assert (await gate.run(patch(NODE_FIX))).green


@needs("cargo")
@pytest.mark.slow
async def test_cargo_is_read(tmp_path):
    gate = gate_for(tmp_path, RUST, "cargo test --offline")
    (failure,) = (await gate.baseline()).failures
    assert (failure.test, failure.expected, failure.actual) == ("tests::adds_the_tax", "36", "6")
    assert failure.assertion.startswith("assert_eq!(super::total(30, 20), 36")
    broken = await gate.run(patch({"src/lib.rs": RUST_SOURCE.replace("net * percent", "nett * percent")}))
    assert "cannot find value `nett`" in broken.feedback and "src/lib.rs:2" in broken.feedback
    fixed = RUST_SOURCE.replace("net * percent", "net * (100 + percent)")
    assert (await judged(gate, patch({"src/lib.rs": fixed}))).green


async def test_a_junit_file_counts_only_if_this_run_wrote_it(tmp_path):
    stale = '<testsuite><testcase name="stale"><failure/></testcase></testsuite>'
    command = PYTEST.replace(PYTHON, f"{PYTHON} -B -E") + " --junitxml=out/report.xml"
    gate = gate_for(tmp_path, PRICES | {"old.xml": stale}, command)
    baseline = await gate.baseline()
    assert (baseline.runs[0].runner, baseline.failing) == ("junit", {"test_prices.TotalTest.test_tax"})
    assert states(await gate.run(patch({"prices.py": FIXED})))["all ran"] == "passed"


async def test_pytest_workers_all_report(tmp_path):
    gate = gate_for(tmp_path, PRICES, f"{PYTEST} -p xdist.plugin -n 2")
    baseline = await gate.baseline()
    assert (baseline.passed, baseline.total, baseline.failures[0].expected) == (1, 2, "36.0")


def test_tap_groups_directives_and_namesakes():
    output = (
        "TAP version 13\n    ok 1 - a\n    not ok 2 - a\n    1..2\nnot ok 1 - group\n"
        "  ---\n  failureType: 'subtestsFailed'\n  error: |-\n    ok 9 - not a test\n  ...\n"
        "ok 2 - b # SKIP later\nnot ok 3 - c # TODO\nok 4\n1..4\n"
    )
    report = read_tap(output, nowhere)
    assert report.outcomes == {
        "group > a": "passed",
        "group > a #2": "failed",
        "b": "skipped",
        "c": "xfailed",
        "test 4": "passed",
    }
    assert not report.cut_short


def test_tap_that_stops_short_of_its_plan_is_cut_short():
    assert read_tap("1..3\nok 1\n", nowhere).cut_short


def test_a_tap_name_does_not_hold_its_timing():
    report = read_tap("1..2\nok 1 - a > b # time=25.9ms\nok 2 - took 17 tries (3 ms)\n", nowhere)
    assert list(report.outcomes) == ["a > b", "took 17 tries"]


def test_a_log_that_only_resembles_tap_is_not_taken_for_it():
    assert read_tap("Checking shards\n1..8 done\n", nowhere).runner == ""


def test_junit_gives_expected_against_actual():
    document = b"""<testsuites><testsuite><testcase classname="A" name="b">
        <failure type="AssertionFailedError" message="expected: &lt;36&gt; but was: &lt;6&gt;"/>
        </testcase><testcase classname="A" name="c"><skipped/></testcase></testsuite></testsuites>"""
    report = read_junit(document, nowhere)
    assert report.outcomes == {"A.b": "failed", "A.c": "skipped"}
    assert (report.failures[0].expected, report.failures[0].actual) == ("36", "6")


PIECES = [
    *(
        "ok 1 - a",
        "not ok",
        "  ---",
        "  ...",
        "  error: |-",
        "1..2",
        "TAP version 13",
        "# x",
        "ℹ duration_ms 1",
    ),
    *(
        "running 1 test",
        "test a ... FAILED",
        "---- a stdout ----",
        "panicked at a:1:1:",
        "✖ failing tests:",
        "✖ a",
    ),
    *(
        "Ran 1 test in 0.1s\n",
        "=" * 70,
        "FAIL: a (b)",
        "1 failed in 0.1s",
        "FAILED a.py::b",
        "___ b ___",
        "E  x",
    ),
    *('{"event": "outcome", "test": "a"}', '{"event": "crash"}', '{"event": 1}', "<testsuite>"),
    *("a.py:1:1: F401 x", "a.ts(1,1): error TS1: x", "/a.js", "  1:1  error  x", "thread 'a' x", "error: x"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30).map("\n".join))
def test_no_output_makes_a_reader_raise(output):
    reports = [read(output, nowhere) for read in (runner.read for runner in RUNNERS if runner.read)]
    reports += [read_junit(output.encode(), nowhere), read_probe(output.encode())[0]]
    assert all(report.passes >= 0 for report in reports)


def test_feedback_stays_under_600_tokens_however_much_went_wrong():
    frames = tuple(Frame("p" * 300, line, "f" * 300, "c" * 300) for line in range(8))
    failures = tuple(
        Failure("t" * 300, "K" * size, "é" * 5000, "a" * 900, frames=frames) for size in range(100)
    )
    runs = [CommandRun("test", 1, failures=failures), CommandRun("lint", 1, output="error: 漢\n" * 9000)]
    assert estimate_tokens(word_feedback(runs, [Finding("k", "p", "d" * 900)] * 5)) < 600


def test_feedback_shows_where_long_values_differ():
    failure = Failure("t", expected="x" * 900 + "tax", actual="x" * 900 + "fee")
    assert "xtax, got …x" in word_feedback([CommandRun("test", 1, failures=(failure,))], ())


def test_feedback_keeps_the_spaces_in_a_value():
    failure = Failure("t", message="'a  b' != 'a b'\n  - a  b", values={"text": "'a  b'"})
    feedback = word_feedback([CommandRun("test", 1, failures=(failure,))], ())
    assert "where text = 'a  b'" in feedback and "'a  b' != 'a b' - a  b" in feedback
