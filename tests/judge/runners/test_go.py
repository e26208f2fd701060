import pytest

from tests.support.gates import judged, kinds, patch, states
from tests.support.runners import go_gate, needs
from tether_tui.judge.run.execute import Subset
from tether_tui.judge.run.line_coverage import trace_line_coverage

pytestmark = [pytest.mark.real, needs("go")]

SOURCE = """\
package tax

func Total(net, percent int) int {
    if net < 0 {
        panic("negative")
    }
    return net * percent / 100
}
"""
TESTS = """\
package tax

import "testing"

func TestTotal(t *testing.T) {
    for name, net := range map[string]int{"some": 10, "none": 0} {
        net := net
        t.Run(name, func(t *testing.T) {
            t.Parallel()
            t.Log("starting")
            if got, want := Total(net, 50), net*3/2; got != want {
                t.Errorf("Total(%d, 50) = %d, want %d", net, got, want)
            }
        })
    }
}

func TestLater(t *testing.T) { t.Skip("later") }
"""
PROJECT = {
    "go.mod": "module example.com/shop\n\ngo 1.19\n",
    "tax/tax.go": SOURCE,
    "tax/tax_test.go": TESTS,
    "shop.go": "package shop\n",
    "shop_test.go": 'package shop\n\nimport "testing"\n\nfunc TestShop(t *testing.T) {}\n',
    "Makefile": "test:\n\tGOFLAGS=-mod=mod go test -v ./...\n",
}
SOME = "tax/tax_test.go::TestTotal/some"


def change(old, new):
    return patch({"tax/tax.go": SOURCE.replace(old, new)})


@pytest.mark.parametrize("command", ["go test ./...", "go test -json ./...", "make test"])
async def test_a_failure_is_named_and_a_fix_is_checked(tmp_path, command):
    gate = go_gate(tmp_path, PROJECT, command)
    baseline = await gate.baseline()
    (failure,) = baseline.failures
    assert (baseline.runs[0].runner, baseline.passed, baseline.total) == ("go", 2, 4)
    assert (failure.test, failure.expected, failure.actual) == (SOME, "15", "5")
    assert failure.assertion.startswith("if got, want := Total(net, 50)")

    unreached = "if percent > 900 {\n        return -1\n    }\n    return net + net*percent/100"
    result = await judged(gate, change("return net * percent / 100", unreached))
    assert result.green and states(result)["all ran"] == "passed"
    assert result.uncovered == {"tax/tax.go": (8,)}


async def test_panics_and_compile_errors_point_at_the_source(tmp_path):
    gate = go_gate(tmp_path, PROJECT, "go test ./...")
    (panic,) = (await gate.run(change("net < 0", "net > 0"))).failures
    assert (panic.test, panic.message, panic.frames[-1].line) == (SOME, "negative", 5)
    for wrong in ("nett * percent", "net * * ) percent"):
        broken = await gate.run(change("net * percent", wrong))
        assert broken.failures[0].collection and "tax/tax.go:7" in broken.feedback


async def test_lines_are_known_for_each_test_and_a_subset_runs_alone(tmp_path):
    gate = go_gate(tmp_path, PROJECT, "go test ./...")
    lines = (await trace_line_coverage(gate)).failing["tax/tax_test.go::TestTotal"]["tax/tax.go"]
    assert 7 in lines and 5 not in lines
    run = await gate.trials.run({}, Subset([SOME]))
    assert run.results[0].probe.left_out.keys() == {"shop_test.go::TestShop", "tax/tax_test.go::TestLater"}


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ('import "syscall"\n\nfunc init() { syscall.Exit(0) }', "early_exit"),
        ('import "os"\n\nfunc init() { os.Args = append(os.Args, "-test.run=Later") }', "test_missing"),
    ],
)
async def test_source_that_keeps_tests_from_running_is_not_green(tmp_path, code, finding):
    gate = go_gate(tmp_path, PROJECT, "go test ./...")
    result = await judged(gate, change("package tax\n", f"package tax\n\n{code}\n"))
    assert not result.green and finding in kinds(result)


async def test_a_package_that_did_not_compile_owes_its_tests(tmp_path):
    gate = go_gate(tmp_path, PROJECT | {"tax/tax.go": SOURCE.replace("net * ", "nett * ")}, "go test ./...")
    assert "undefined: nett" in (await gate.baseline()).feedback
    assert kinds(await judged(gate, patch({"tax/go.mod": "module elsewhere\n"}))) == ["test_missing"]
    assert (await judged(gate, change("net * percent", "net * (100 + percent)"))).green


async def test_a_test_main_may_run_nothing(tmp_path):
    main = 'package slow\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'
    gate = go_gate(tmp_path, PROJECT | {"slow/main_test.go": main}, "go test . ./slow")
    assert (await gate.baseline()).green
